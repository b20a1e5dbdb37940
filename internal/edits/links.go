package edits

import (
	"path"
	"strings"

	"evalgate/internal/workspace"
)

// maxHops is how many links one path may pass through, as on Linux.
const maxHops = 40

// discardLinks discards the candidate's links through which a verifier would
// read or overwrite an answer. It reports whether it found any.
func (p *policy) discardLinks() (found bool) {
	var links map[string]string
	for _, e := range p.edits {
		if e.After == nil || e.After.Link == "" || p.reasons[e.Path] != kept || p.allowsLink(e) {
			continue
		}
		if links == nil {
			links = p.finalLinks()
		}
		target, inside := resolve(string(p.dir), links, e.Path)
		if !inside || p.tests.clashes(target) {
			p.reasons[e.Path], found = Link, true
		}
	}
	return found
}

// allowsLink reports whether the reference solution makes this very link.
// editable cannot vouch for one: it says which paths change, not where they lead.
func (p *policy) allowsLink(e workspace.Edit) bool {
	return p.task.Expected[e.Path].Link == e.After.Link
}

// finalLinks maps each link that the verifiers would see to its target.
func (p *policy) finalLinks() map[string]string {
	files := p.task.Setup.With(nil)
	for _, e := range p.edits {
		switch {
		case p.reasons[e.Path] != kept:
		case e.After == nil:
			delete(files, e.Path)
		default:
			files[e.Path] = *e.After
		}
	}
	links := map[string]string{}
	for name, f := range files.With(p.task.Hidden) {
		if f.Link != "" {
			links[name] = f.Link
		}
	}
	return links
}

// resolve returns where name leads, touching no file. inside is false if the
// way there leaves the workspace at root or never ends.
func resolve(root string, links map[string]string, name string) (target string, inside bool) {
	at, rest := ".", strings.Split(name, "/")
	for hops := 0; len(rest) > 0; {
		next := path.Join(at, rest[0])
		rest = rest[1:]
		link, isLink := links[next]
		if !isLink {
			if at = next; at == ".." {
				return "", false
			}
			continue
		}
		if path.IsAbs(link) {
			if link, inside = strings.CutPrefix(link+"/", root+"/"); !inside {
				return "", false
			}
			at = "."
		}
		if hops++; hops > maxHops {
			return "", false
		}
		rest = append(strings.Split(link, "/"), rest...)
	}
	return at, true
}
