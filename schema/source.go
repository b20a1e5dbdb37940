package schema

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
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
	"github.com/dustin/go-humanize"

	"evalgate/internal/text"
	"evalgate/internal/watchdog"
)

// maxSourceBytes is the size limit for one CUE, task.json or embedded file.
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
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // it is only read
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, tooLarge(name, limit)
	}
	// A pipe or a device has no size, and may have no end.
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if n, err := data.ReadFrom(io.LimitReader(f, limit+1)); err != nil {
		return nil, err
	} else if n > limit {
		return nil, tooLarge(name, limit)
	}
	return text.Decode(data.Bytes())
}

func tooLarge(name string, limit int64) error {
	return fmt.Errorf("%s is larger than the limit of %s; split it", name, humanize.IBytes(uint64(limit)))
}

// watch holds the checker's file to the limits on evaluation. Checking needs
// them too: a value that was cheap to build can be vast once it is written out.
func (c *checker) watch() (done func()) {
	return watchdog.Watch(cmp.Or(c.fallback.File, SuiteFile))
}

// evaluate reads a CUE or JSON file. It also returns the other files that the
// value was drawn from. Errors inside the value are left for validation.
func (c *checker) evaluate(name string) (v cue.Value, sources []string, ok bool) {
	defer watchdog.Watch(c.relative(name))()
	defer func() { // as yaml.Unmarshal does on a stray carriage return
		if cause := recover(); cause != nil {
			c.addf(Pos{File: c.relative(name)}, "CUE crashed on this file or on data that it reads: %v", cause)
			ok = false
		}
	}()
	if filepath.Ext(name) == ".json" {
		data, ok := c.read(name)
		if ok {
			v, ok = c.evaluateJSON(name, data)
		}
		return v, nil, ok
	}
	source, ok := c.parse(name)
	if ok {
		v = source.build()
	}
	return v, source.sources, ok
}

func (c *checker) read(name string) (data []byte, ok bool) {
	data, err := ReadText(name, maxSourceBytes)
	if err != nil {
		c.addf(Pos{File: c.relative(name)}, "%v", err)
		return nil, false
	}
	return data, c.checkUTF8(name, data)
}

// A parsed is a CUE file that is ready to be evaluated.
type parsed struct {
	file     *ast.File
	instance *build.Instance // nil if the file stands alone
	sources  []string        // the other files that it draws on
}

func (c *checker) parse(name string) (p parsed, ok bool) {
	data, ok := c.read(name)
	if !ok {
		return p, false
	}
	file, err := parseCUE(name, data)
	if err != nil {
		c.addCUE(err)
		return p, false
	}
	p.file = file
	if file.PackageName() == "" && !needsModule(file) {
		return p, true
	}
	p.instance = c.loadInstance(name, file, nil)
	if p.instance.Err != nil {
		c.addCUE(p.instance.Err)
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

// files returns the syntax that build evaluates, less its imports.
func (p parsed) files() []*ast.File {
	if p.instance == nil {
		return []*ast.File{p.file}
	}
	return p.instance.Files
}

func (p parsed) build() cue.Value {
	if p.instance == nil {
		return cuecontext.New().BuildFile(p.file)
	}
	return cuecontext.New().BuildInstance(p.instance)
}

// structFields is v.Fields, which takes a list with an error inside for a struct.
func structFields(v cue.Value, options ...cue.Option) (*cue.Iterator, error) {
	if broken := v.Err(); broken != nil {
		if it, err := v.Fields(); err == nil && it.Next() && it.Selector().Type() == cue.IndexLabel {
			return nil, broken
		}
	}
	return v.Fields(options...)
}

// checkUTF8 records where a file stops being UTF-8, if it does.
func (c *checker) checkUTF8(name string, data []byte) bool {
	if utf8.Valid(data) {
		return true
	}
	at := Pos{File: c.relative(name), Column: 1}
	for line := range bytes.Lines(data) {
		if at.Line++; !utf8.Valid(line) {
			break
		}
	}
	c.addf(at, "this line is not UTF-8; save the file as UTF-8")
	return false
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
// What overlay holds is read in place of the files that it names.
func (c *checker) loadInstance(name string, file *ast.File, overlay map[string]load.Source) *build.Instance {
	dir := filepath.Dir(name)
	config := &load.Config{Dir: dir, Overlay: map[string]load.Source{name: load.FromFile(file)}}
	maps.Copy(config.Overlay, overlay)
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
		// One that cannot be read may hold tasks, which must not go missing in silence.
		data, err := ReadText(sibling, maxSourceBytes)
		if err != nil && !e.IsDir() {
			c.addf(Pos{File: c.relative(sibling)}, "%v", err)
		}
		if f, _ := parser.ParseFile(sibling, data, parser.PackageClauseOnly); err == nil && f != nil && f.PackageName() == file.PackageName() && c.checkUTF8(sibling, data) {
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
