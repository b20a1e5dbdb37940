package schema

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/cue/parser"
	cuejson "cuelang.org/go/encoding/json"
	"github.com/dustin/go-humanize"

	"evalgate/internal/text"
)

// maxSourceBytes is the size limit for one CUE or task.json file.
const maxSourceBytes = 64 << 20

// implicitModule stands in for cue.mod/module.cue, which @embed needs.
const (
	implicitModulePath = "evalgate.local/suite"
	implicitModule     = `module: "` + implicitModulePath + `", language: version: "v0.17.0"`
)

func parseCUE(name string, data []byte) (*ast.File, error) {
	return parser.ParseFile(name, data, parser.ParseComments)
}

// ReadText returns the text of a file that holds at most limit bytes.
func ReadText(name string, limit int64) ([]byte, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, err
	case info.Size() > limit:
		return nil, fmt.Errorf("%s is larger than the limit of %s; split it", name, humanize.IBytes(uint64(limit)))
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	return text.Decode(data)
}

// evaluate reads a CUE or JSON file. It also returns the other files that the
// value was drawn from. Errors inside the value are left for validation.
func (c *checker) evaluate(name string) (v cue.Value, sources []string, ok bool) {
	data, err := ReadText(name, maxSourceBytes)
	if err != nil {
		c.addf(Pos{File: c.relative(name)}, "%v", err)
		return v, nil, false
	}
	if filepath.Ext(name) == ".json" {
		v, ok = c.evaluateJSON(name, data)
		return v, nil, ok
	}
	file, err := parseCUE(name, data)
	if err != nil {
		c.addCUE(err)
		return v, nil, false
	}
	if file.PackageName() == "" && !needsModule(file) {
		return cuecontext.New().BuildFile(file), nil, true
	}
	instance := c.loadInstance(name, file)
	if instance.Err != nil {
		c.addCUE(instance.Err)
		return v, nil, false
	}
	return cuecontext.New().BuildInstance(instance), instanceSources(instance), true
}

func (c *checker) evaluateJSON(name string, data []byte) (cue.Value, bool) {
	// JSON allows U+FEFF inside a string, but CUE's parser takes only its escape.
	expr, err := cuejson.Extract(name, bytes.ReplaceAll(data, []byte("\ufeff"), []byte(`\ufeff`)))
	if err != nil {
		c.addCUE(err)
		return cue.Value{}, false
	}
	return cuecontext.New().BuildExpr(expr), true
}

// needsModule reports whether file embeds data or imports from outside CUE's
// standard library. The rest, which is most tasks, skip the slower loader.
func needsModule(file *ast.File) bool {
	for spec := range file.ImportSpecs() {
		if first, _, _ := strings.Cut(spec.Path.Value, "/"); strings.Contains(first, ".") {
			return true
		}
	}
	return slices.ContainsFunc(file.Decls, func(d ast.Decl) bool {
		_, ok := d.(*ast.Attribute)
		return ok
	})
}

// loadInstance loads file together with the files of its package beside it.
// Those of parent folders are left out, or a task would absorb the suite.
func (c *checker) loadInstance(name string, file *ast.File) *build.Instance {
	dir := filepath.Dir(name)
	config := &load.Config{Dir: dir, Overlay: map[string]load.Source{name: load.FromFile(file)}}
	moduleRoot, found := findUpward(dir, "cue.mod")
	if !found {
		moduleRoot, config.ModuleRoot = c.root, c.root
		config.Overlay[filepath.Join(c.root, "cue.mod", "module.cue")] = load.FromString(implicitModule)
	}
	args := []string{"./" + filepath.Base(name)}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		sibling := filepath.Join(dir, e.Name())
		if sibling == name || filepath.Ext(sibling) != ".cue" || strings.HasPrefix(e.Name(), ".") || file.PackageName() == "" {
			continue
		}
		if f, _ := parser.ParseFile(sibling, nil, parser.PackageClauseOnly); f != nil && f.PackageName() == file.PackageName() {
			args = append(args, "./"+e.Name())
		}
	}
	ensurePackage(file)
	instance := load.Instances(args, config)[0]
	// CUE puts files named one by one in no module, and embeds only within one.
	instance.Module, instance.Root = implicitModulePath, moduleRoot
	return instance
}

// ensurePackage gives file a package clause, which @embed needs, if it has none.
func ensurePackage(file *ast.File) {
	if slices.ContainsFunc(file.Decls, func(d ast.Decl) bool { _, ok := d.(*ast.Package); return ok }) {
		return
	}
	at := slices.IndexFunc(file.Decls, func(d ast.Decl) bool {
		switch d.(type) {
		case *ast.Attribute, *ast.CommentGroup:
			return false
		}
		return true
	})
	if at < 0 {
		at = len(file.Decls)
	}
	file.Decls = slices.Insert(file.Decls, at, ast.Decl(&ast.Package{Name: ast.NewIdent("suite")}))
}

// instanceSources lists the CUE files of an instance and of its imports, and
// the files that they embed.
func instanceSources(instance *build.Instance) []string {
	var sources []string
	for _, inst := range append(instance.Dependencies(), instance) {
		for _, file := range inst.Files {
			sources = append(sources, file.Filename)
			ast.Walk(file, func(n ast.Node) bool {
				if attr, ok := n.(*ast.Attribute); ok {
					sources = append(sources, embeddedFiles(filepath.Dir(file.Filename), attr)...)
				}
				return true
			}, nil)
		}
	}
	return sources
}

func embeddedFiles(dir string, attr *ast.Attribute) []string {
	if attr.Name() != "embed" {
		return nil
	}
	parsed := cuecontext.New().CompileString("x: _ " + attr.Text)
	args := field(parsed, "x").Attribute("embed")
	if name, found, _ := args.Lookup(0, "file"); found {
		return []string{filepath.Join(dir, name)}
	}
	pattern, _, _ := args.Lookup(0, "glob")
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}

// findUpward returns the nearest of dir and its parents that holds name.
func findUpward(dir, name string) (string, bool) {
	for {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return dir, true
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return "", false
		}
		dir = parent
	}
}
