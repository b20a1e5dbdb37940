package load

import (
	"path/filepath"
	"slices"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/cuecontext"

	"evalgate/internal/cuefile"
	"evalgate/internal/runaway"
	"evalgate/internal/text"
	"evalgate/internal/textfile"
	"evalgate/schema"
)

const (
	maxManifestBytes    = 1 << 20
	maxManifestDepth    = 32 // of its syntax; a valid one needs under ten
	maxManifestProblems = 20 // each unknown task is compared with every known one
)

// ReadManifest reads a manifest, in CUE or JSON, that may name only these tasks.
func ReadManifest(name string, tasks []*schema.Task) (*schema.Manifest, error) {
	data, err := textfile.Read(name, maxManifestBytes)
	if err != nil {
		return nil, err
	}
	return ParseManifest(name, data, tasks)
}

// ParseManifest is ReadManifest for text in hand. An optimiser may have written
// it, so it is plain data: it can read no file, and cannot run away.
func ParseManifest(name string, data []byte, tasks []*schema.Task) (*schema.Manifest, error) {
	name = filepath.Clean(name)
	c := newChecker(".", name)
	if len(data) > maxManifestBytes {
		return nil, textfile.TooLarge(name, maxManifestBytes)
	}
	defer runaway.Watch(name)()
	file, err := cuefile.ParseCUE(name, data)
	if err != nil {
		c.AddCUE(err)
		return nil, c.Problems.Err()
	}
	if cuefile.NeedsModule(file) {
		c.Addf(c.Fallback, "a manifest stands alone; remove its imports and attributes")
		return nil, c.Problems.Err()
	}
	if c.checkPlain(file); len(c.Problems) > 0 {
		return nil, c.Problems.Err()
	}
	var m schema.Manifest
	user := cuecontext.New().BuildFile(file)
	c.Decode(user, cuefile.Definition("#Manifest"), "", &m)
	ids := make([]string, len(tasks))
	for i, t := range tasks {
		ids[i] = t.ID
	}
	for i, change := range m.Changes {
		for n, named := range [][]string{change.Fixes, change.AtRisk} {
			list := []string{"fixes", "at_risk"}[n]
			for j, id := range named {
				if !slices.Contains(ids, id) && len(c.Problems) < maxManifestProblems {
					at := user.LookupPath(cue.MakePath(cue.Str("changes"), cue.Index(i), cue.Str(list), cue.Index(j)))
					c.Addf(c.Pos(at.Pos()), "changes[%d].%s: unknown task %q%s", i, list, id, text.Suggest(id, ids))
				}
			}
		}
	}
	return &m, c.Problems.Err()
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
		if len(c.Problems) == 0 && (!plain || depth > maxManifestDepth) {
			c.Addf(c.Pos(n.Pos()), "a manifest is plain data; write out its strings and lists, with no references, "+
				"operators, comprehensions or deep nesting")
		}
		if len(c.Problems) > 0 {
			return false
		}
		depth++
		return true
	}, func(ast.Node) { depth-- })
}
