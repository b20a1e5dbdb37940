package schema

import (
	"path/filepath"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"

	"evalgate/internal/text"
	"evalgate/internal/watchdog"
)

const (
	maxManifestBytes    = 1 << 20
	maxManifestDepth    = 32 // of its syntax; a valid one needs under ten
	maxManifestProblems = 20 // each unknown task is compared with every known one
)

// A Manifest states what some changes should do. manifest.cue documents the fields.
type Manifest struct {
	Changes []Change `json:"changes"`
}

// A Change is one entry of a manifest.
type Change struct {
	Files  []string `json:"files"`
	Reason string   `json:"reason"`
	Fixes  []string `json:"fixes,omitempty"`
	AtRisk []string `json:"at_risk,omitempty"`
}

// ReadManifest reads a manifest, in CUE or JSON, that may name only these tasks.
func ReadManifest(name string, tasks []*Task) (*Manifest, error) {
	data, err := ReadText(name, maxManifestBytes)
	if err != nil {
		return nil, err
	}
	return ParseManifest(name, data, tasks)
}

// ParseManifest is ReadManifest for text in hand. An optimiser may have written
// it, so it is plain data: it can read no file, and cannot run away.
func ParseManifest(name string, data []byte, tasks []*Task) (*Manifest, error) {
	name = filepath.Clean(name)
	c := &checker{root: ".", fallback: Pos{name, 1, 1}}
	if len(data) > maxManifestBytes {
		return nil, tooLarge(name, maxManifestBytes)
	}
	defer watchdog.Watch(name)()
	file, err := parseCUE(name, data)
	if err != nil {
		c.addCUE(err)
		return nil, c.problems.err()
	}
	if needsModule(file) {
		c.addf(c.fallback, "a manifest stands alone; remove its imports and attributes")
		return nil, c.problems.err()
	}
	if c.checkPlain(file); len(c.problems) > 0 {
		return nil, c.problems.err()
	}
	var m Manifest
	user := cuecontext.New().BuildFile(file)
	c.decode(user, definition("#Manifest"), "", &m)
	ids := make([]string, len(tasks))
	for i, t := range tasks {
		ids[i] = t.ID
	}
	for i, change := range m.Changes {
		for n, named := range [][]string{change.Fixes, change.AtRisk} {
			list := []string{"fixes", "at_risk"}[n]
			for j, id := range named {
				if !slices.Contains(ids, id) && len(c.problems) < maxManifestProblems {
					at := user.LookupPath(cue.MakePath(cue.Str("changes"), cue.Index(i), cue.Str(list), cue.Index(j)))
					c.addf(c.pos(at.Pos()), "changes[%d].%s: unknown task %q%s", i, list, id, text.Suggest(id, ids))
				}
			}
		}
	}
	return &m, c.problems.err()
}

// checkPlain records the first thing in file that would have to be computed.
func (c *checker) checkPlain(file *ast.File) {
	depth, labels := 0, map[ast.Node]bool{}
	ast.Walk(file, func(n ast.Node) bool {
		plain := labels[n]
		switch n := n.(type) {
		case *ast.Package, *ast.CommentGroup:
			return false
		case *ast.Field:
			plain, labels[n.Label] = true, true
		case *ast.File, *ast.EmbedDecl, *ast.StructLit, *ast.ListLit, *ast.BasicLit:
			plain = true
		}
		if len(c.problems) == 0 && (!plain || depth > maxManifestDepth) {
			c.addf(c.pos(n.Pos()), "a manifest is plain data; write out its strings and lists, with no references, operators, comprehensions or deep nesting")
		}
		if len(c.problems) > 0 {
			return false
		}
		depth++
		return true
	}, func(ast.Node) { depth-- })
}
