package schema

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
)

// An embeddedFile is one that an @embed attribute names.
type embeddedFile struct {
	name   string
	binary bool
}

// instanceSources lists the CUE files of an instance and of its imports, and
// the files that they embed.
func instanceSources(instance *build.Instance) (sources []string, embedded []embeddedFile) {
	for _, inst := range append(instance.Dependencies(), instance) {
		for _, file := range inst.Files {
			sources = append(sources, file.Filename)
			ast.Walk(file, func(n ast.Node) bool {
				if attr, ok := n.(*ast.Attribute); ok {
					embedded = append(embedded, embeddedFiles(filepath.Dir(file.Filename), attr)...)
				}
				return true
			}, nil)
		}
	}
	return sources, embedded
}

func embeddedFiles(dir string, attr *ast.Attribute) (files []embeddedFile) {
	if attr.Name() != "embed" {
		return nil
	}
	parsed := cuecontext.New().CompileString("x: _ " + attr.Text)
	args := field(parsed, "x").Attribute("embed")
	name, found, _ := args.Lookup(0, "file")
	pattern, _, _ := args.Lookup(0, "glob")
	names := []string{name}
	if !found {
		names, _ = fs.Glob(os.DirFS(dir), pattern)
	}
	kind, _, _ := args.Lookup(0, "type")
	for _, name := range names {
		// CUE skips hidden files unless the pattern spells out their dot.
		if found || !hidden(name) || hidden(pattern) {
			files = append(files, embeddedFile{filepath.Join(dir, name), kind == "binary"})
		}
	}
	return files
}

func hidden(name string) bool { return strings.Contains("/"+name, "/.") }

// checkEmbedded refuses what CUE would read without a limit, or misread: it
// silently replaces the bytes that are not UTF-8. Other faults are CUE's to report.
func (c *checker) checkEmbedded(e embeddedFile) bool {
	info, err := os.Stat(e.name)
	if err != nil || !info.Mode().IsRegular() {
		return true
	}
	data, err := ReadText(e.name, maxSourceBytes)
	if err != nil {
		c.addf(Pos{File: c.relative(e.name)}, "%v", err)
		return false
	}
	return e.binary || c.checkUTF8(e.name, data)
}
