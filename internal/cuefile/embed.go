package cuefile

import (
	"bytes"
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/build"
	"cuelang.org/go/cue/cuecontext"
	"cuelang.org/go/cue/load"
	"go.yaml.in/yaml/v3"

	"evalgate/internal/textfile"
	"evalgate/schema"
)

// An embeddedFile is one that an @embed attribute names.
type embeddedFile struct {
	name string
	kind string // its type, or else its extension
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
	args := Field(parsed, "x").Attribute("embed")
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
			extension := strings.TrimPrefix(filepath.Ext(name), ".")
			files = append(files, embeddedFile{filepath.Join(dir, name), cmp.Or(kind, extension)})
		}
	}
	return files
}

func hidden(name string) bool { return strings.Contains("/"+name, "/.") }

// checkEmbedded refuses what CUE would read without a limit, or misread: it
// silently replaces the bytes that are not UTF-8. Other faults are CUE's to report.
// YAML that CUE would crash on is added to respelt, in a form that it can read.
func (c *Checker) checkEmbedded(e embeddedFile, respelt map[string]load.Source) bool {
	info, err := os.Stat(e.name)
	if err != nil || !info.Mode().IsRegular() {
		return true
	}
	data, err := textfile.Read(e.name, MaxSourceBytes)
	if err == nil && (e.kind == "yaml" || e.kind == "yml") && oddBreak.Match(data) {
		var plain []byte
		plain, err = respellYAML(data)
		respelt[e.name] = load.FromBytes(plain)
	}
	if err != nil {
		c.Addf(schema.Pos{File: c.Relative(e.name)}, "%v", err)
		return false
	}
	return e.kind == "binary" || c.CheckUTF8(e.name, data)
}

// oddBreak matches what ends a line in YAML, but not for CUE, which then loses its place.
var oddBreak = regexp.MustCompile(`\r([^\n]|$)|[\x{85}\x{2028}\x{2029}]`)

// respellYAML returns the same documents with no line break but LF.
func respellYAML(data []byte) ([]byte, error) {
	documents, err := textfile.YAML(data)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	for _, document := range documents {
		escapeBreaks(document)
		if err := encoder.Encode(document); err != nil {
			return nil, err
		}
	}
	err = encoder.Close()
	return out.Bytes(), err
}

func escapeBreaks(n *yaml.Node) {
	n.HeadComment = ""
	n.LineComment = ""
	n.FootComment = ""
	n.Style &^= yaml.FlowStyle // where an empty value would be written as a string
	if strings.Contains(n.Value, "\n") || oddBreak.MatchString(n.Value) {
		n.Style = n.Style&yaml.TaggedStyle | yaml.DoubleQuotedStyle
	}
	for _, child := range n.Content {
		escapeBreaks(child)
	}
}
