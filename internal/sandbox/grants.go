package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/scratch"
)

// A grant opens a file or a whole tree for reading. Landlock can only grant,
// so a tree with something private in it is opened piece by piece.
type grant struct {
	Path     string // with links resolved
	ListOnly bool   // names can be listed, but no file read
	Own      bool   // for the candidate alone
}

// confinement is what a supervisor needs to know to confine its commands.
type confinement struct {
	Grants  []grant
	Private []string
	Offline bool

	Root  string   // as in Policy
	Links []string // links that lead to what may be open, and lie in no tree that is granted whole

	ABI        int  // Linux: the version of Landlock to use
	Namespaces bool // Linux: the supervisor has mount and PID namespaces of its own
}

// resolve returns the paths that exist, with links resolved.
func resolve(paths ...string) []string {
	var resolved []string
	for _, path := range paths {
		if r, err := filepath.EvalSymlinks(path); err == nil && path != "" {
			resolved = append(resolved, r)
		}
	}
	return resolved
}

// A granter turns a policy into grants.
type granter struct {
	confinement
	home   string
	closed []string // never opened with a folder around them, though what is inside can be named
}

// newGranter returns a granter that knows what a policy keeps private, and has opened nothing.
func newGranter(p Policy, secrets []string) *granter {
	home, _ := os.UserHomeDir()
	g := &granter{home: strings.Join(resolve(home), ""), closed: resolve(home, os.TempDir(), "/tmp")}
	g.Root, g.closed = p.Root, append(g.closed, resolve(p.Closed...)...)
	private := slices.Concat(p.Private, resolve(p.Private...), resolve(secrets...))
	for _, dir := range p.Private {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if e.Type()&fs.ModeSymlink != 0 {
				private = append(private, resolve(filepath.Join(dir, e.Name()))...)
			}
		}
	}
	g.Private, g.Offline = fileset.Outermost(private), p.Offline
	return g
}

// confine returns the grants for a policy. secrets are system files to close too.
func confine(p Policy, secrets []string) confinement {
	g := newGranter(p, secrets)
	g.addImplied(slices.Concat(systemPaths, toolchains(g.home), environments(p.Read)), false)
	g.addNamed(p.Read, false)
	g.addImplied(environments(p.Own), true)
	g.addNamed(p.Own, true)
	return g.confinement
}

// addImplied opens paths that the user did not name.
func (g *granter) addImplied(paths []string, own bool) {
	for _, path := range resolve(paths...) {
		if !slices.Contains(g.closed, path) {
			g.add(grant{Path: path, Own: own}, false)
		}
	}
}

func (g *granter) addNamed(paths []string, own bool) {
	for _, path := range paths {
		for ; path != filepath.Dir(path); path = filepath.Dir(path) {
			g.addLink(path)
		}
	}
	paths = resolve(paths...)
	siblings := map[string]int{}
	for _, path := range paths {
		g.add(grant{Path: path, Own: own}, true)
		// Python finds a module beside a script by listing their folder.
		dir := filepath.Dir(path)
		if siblings[dir]++; siblings[dir] == 2 && dir != "/" && !slices.ContainsFunc(g.closed, func(c string) bool { return fileset.Within(c, dir) }) {
			g.Grants = append(g.Grants, grant{Path: dir, ListOnly: true, Own: own})
		}
	}
}

// add opens a tree, less what is private or closed in it.
func (g *granter) add(wanted grant, listable bool) {
	if fileset.WithinAny(wanted.Path, g.Private) || g.opens(wanted.Path, wanted.Own) {
		return
	}
	inside := func(path string) bool { return fileset.Within(path, wanted.Path) }
	if !slices.ContainsFunc(g.Private, inside) && !slices.ContainsFunc(g.closed, inside) {
		g.Grants = append(g.Grants, wanted)
		return
	}
	if listable {
		g.Grants = append(g.Grants, grant{Path: wanted.Path, ListOnly: true, Own: wanted.Own})
	}
	entries, _ := os.ReadDir(wanted.Path)
	for _, e := range entries {
		child := filepath.Join(wanted.Path, e.Name())
		dotfile := wanted.Path == g.home && e.Name()[0] == '.'
		trials := slices.Contains(g.closed, wanted.Path) && strings.HasPrefix(e.Name(), scratch.Prefix)
		// A link needs no grant: its target is open or closed in its own right.
		switch {
		case dotfile || trials || slices.Contains(g.closed, child):
		case e.Type()&fs.ModeSymlink != 0:
			g.addLink(child)
		default:
			g.add(grant{Path: child, Own: wanted.Own}, false)
		}
	}
}

// addLink notes path if it is a link.
func (g *granter) addLink(path string) {
	if _, err := os.Readlink(path); err == nil && !fileset.WithinAny(path, g.Private) {
		g.Links = append(g.Links, path)
	}
}

// opens reports whether path can be read.
func (c *confinement) opens(path string, own bool) bool {
	return slices.ContainsFunc(c.Grants, func(g grant) bool { return !g.ListOnly && (own || !g.Own) && fileset.Within(path, g.Path) })
}

// Denies implements Sandbox.
func (c *confinement) Denies(path string, own bool) bool {
	for _, resolved := range resolve(path) {
		holdsGrant := slices.ContainsFunc(c.Grants, func(g grant) bool { return g.Path == resolved && (own || !g.Own) })
		return !holdsGrant && !c.opens(resolved, own) && !fileset.WithinAny(resolved, c.Private) &&
			!fileset.Within(resolved, "/dev") && resolved != "/"
	}
	return false
}
