package sandbox

import (
	"slices"

	"evalgate/internal/fileset"
)

// A Bind shows a host's path in a container, read-only.
type Bind struct {
	From, To string
	Own      bool // for the candidate alone
}

// Binds returns the mounts that open what the policy names, and nothing private.
func (p Policy) Binds() []Bind {
	g := newGranter(p, nil)
	g.addNamed(p.Read, false)
	g.addNamed(p.Own, true)
	var binds []Bind
	for _, grant := range g.Grants {
		if !grant.ListOnly {
			binds = append(binds, Bind{grant.Path, grant.Path, grant.Own})
		}
	}
	// A path that was named by way of a link must work under that name too.
	for _, name := range slices.Concat(p.Read, p.Own) {
		shows := func(b Bind) bool { return fileset.Within(name, b.To) }
		for _, target := range resolve(name) {
			if g.opens(target, true) && !slices.ContainsFunc(binds, shows) {
				binds = append(binds, Bind{target, name, !g.opens(target, false)})
			}
		}
	}
	return binds
}
