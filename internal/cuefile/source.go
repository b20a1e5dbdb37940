package cuefile

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/load"
	"cuelang.org/go/cue/parser"
	cuejson "cuelang.org/go/encoding/json"

	"evalgate/internal/runaway"
	"evalgate/internal/textfile"
	"evalgate/schema"
)

// MaxSourceBytes is the size limit for one CUE, task.json or embedded file.
const MaxSourceBytes = 64 << 20

// implicitModule stands in for cue.mod/module.cue, which @embed needs.
const (
	implicitModulePath = "evalgate.local/suite"
	implicitModule     = `module: "` + implicitModulePath + `", language: version: "v0.17.0"`
)

// ParseCUE parses a file, comments included.
func ParseCUE(name string, data []byte) (*ast.File, error) {
	return parser.ParseFile(name, data, parser.ParseComments)
}

// Watch holds the checker's file to the limits on evaluation. Checking needs
// them too: a value that was cheap to build can be vast once it is written out.
func (c *Checker) Watch() (done func()) {
	return runaway.Watch(cmp.Or(c.Fallback.File, schema.SuiteFile))
}

// Evaluate reads a CUE or JSON file. It also returns the other files that the
// value was drawn from. Errors inside the value are left for validation.
func (c *Checker) Evaluate(name string) (v cue.Value, sources []string, ok bool) {
	defer runaway.Watch(c.Relative(name))()
	defer func() { // as yaml.Unmarshal does on a stray carriage return
		if cause := recover(); cause != nil {
			c.Addf(schema.Pos{File: c.Relative(name)}, "CUE crashed on this file or on data that it reads: %v", cause)
			ok = false
		}
	}()
	if filepath.Ext(name) == ".json" {
		data, ok := c.read(name)
		if ok {
			v, ok = c.EvaluateJSON(name, data)
		}
		return v, nil, ok
	}
	source, ok := c.Parse(name)
	if ok {
		v = source.Build()
	}
	return v, source.sources, ok
}

func (c *Checker) read(name string) (data []byte, ok bool) {
	data, err := textfile.Read(name, MaxSourceBytes)
	if err != nil {
		c.Addf(schema.Pos{File: c.Relative(name)}, "%v", err)
		return nil, false
	}
	return data, c.CheckUTF8(name, data)
}

// A Parsed is a CUE file that is ready to be evaluated.
type Parsed struct {
	file     *ast.File
	instance *build.Instance // nil if the file stands alone
	sources  []string        // the other files that it draws on
}

// Parse reads a CUE file and what it imports and embeds.
func (c *Checker) Parse(name string) (p Parsed, ok bool) {
	data, ok := c.read(name)
	if !ok {
		return p, false
	}
	file, err := ParseCUE(name, data)
	if err != nil {
		c.AddCUE(err)
		return p, false
	}
	p.file = file
	if file.PackageName() == "" && !NeedsModule(file) {
		return p, true
	}
	p.instance = c.loadInstance(name, file, nil)
	if p.instance.Err != nil {
		c.AddCUE(p.instance.Err)
		return p, false
	}
	sources, embedded := instanceSources(p.instance)
	respelt := map[string]load.Source{}
	for _, e := range embedded {
		ok = c.checkEmbedded(e, respelt) && ok
		sources = append(sources, e.name)
	}
	if ok && len(respelt) > 0 {
		p.instance = c.loadInstance(name, file, respelt)
	}
	p.sources = sources
	return p, ok
}

// Files returns the syntax that Build evaluates, less its imports.
func (p Parsed) Files() []*ast.File {
	if p.instance == nil {
		return []*ast.File{p.file}
	}
	return p.instance.Files
}

// Build evaluates the file.
func (p Parsed) Build() cue.Value {
	if p.instance == nil {
		return cuecontext.New().BuildFile(p.file)
	}
	return cuecontext.New().BuildInstance(p.instance)
}

// StructFields is v.Fields, which takes a list with an error inside for a struct.
func StructFields(v cue.Value, options ...cue.Option) (*cue.Iterator, error) {
	if broken := v.Err(); broken != nil {
		if it, err := v.Fields(); err == nil && it.Next() && it.Selector().Type() == cue.IndexLabel {
			return nil, broken
		}
	}
	return v.Fields(options...)
}

// CheckUTF8 records where a file stops being UTF-8, if it does.
func (c *Checker) CheckUTF8(name string, data []byte) bool {
	if utf8.Valid(data) {
		return true
	}
	at := schema.Pos{File: c.Relative(name), Column: 1}
	for line := range bytes.Lines(data) {
		if at.Line++; !utf8.Valid(line) {
			break
		}
	}
	c.Addf(at, "this line is not UTF-8; save the file as UTF-8")
	return false
}

// ParseJSON returns JSON as CUE's syntax.
func ParseJSON(name string, data []byte) (ast.Expr, error) {
	// JSON allows U+FEFF inside a string, but CUE's parser takes only its escape.
	return cuejson.Extract(name, bytes.ReplaceAll(data, []byte("\ufeff"), []byte(`\ufeff`)))
}

// EvaluateJSON is Evaluate for JSON in hand.
func (c *Checker) EvaluateJSON(name string, data []byte) (cue.Value, bool) {
	expr, err := ParseJSON(name, data)
	if err != nil {
		c.AddCUE(err)
		return cue.Value{}, false
	}
	return cuecontext.New().BuildExpr(expr), true
}

// NeedsModule reports whether file embeds data or imports from outside CUE's
// standard library. The rest, which is most tasks, skip the slower loader.
func NeedsModule(file *ast.File) bool {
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
// What overlay holds is read in place of the files that it names.
func (c *Checker) loadInstance(name string, file *ast.File, overlay map[string]load.Source) *build.Instance {
	dir := filepath.Dir(name)
	config := &load.Config{Dir: dir, Overlay: map[string]load.Source{name: load.FromFile(file)}}
	maps.Copy(config.Overlay, overlay)
	moduleRoot, found := FindUpward(dir, "cue.mod")
	if !found {
		moduleRoot, config.ModuleRoot = c.Root, c.Root
		config.Overlay[filepath.Join(c.Root, "cue.mod", "module.cue")] = load.FromString(implicitModule)
	}
	args := []string{"./" + filepath.Base(name)}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		sibling := filepath.Join(dir, e.Name())
		if sibling == name || filepath.Ext(sibling) != ".cue" || strings.HasPrefix(e.Name(), ".") || file.PackageName() == "" {
			continue
		}
		// One that cannot be read may hold tasks, which must not go missing in silence.
		data, err := textfile.Read(sibling, MaxSourceBytes)
		if err != nil && !e.IsDir() {
			c.Addf(schema.Pos{File: c.Relative(sibling)}, "%v", err)
		}
		f, _ := parser.ParseFile(sibling, data, parser.PackageClauseOnly)
		if err == nil && f != nil && f.PackageName() == file.PackageName() && c.CheckUTF8(sibling, data) {
			args, config.Overlay[sibling] = append(args, "./"+e.Name()), load.FromBytes(data)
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

// FindUpward returns the nearest of dir and its parents that holds name.
func FindUpward(dir, name string) (string, bool) {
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
