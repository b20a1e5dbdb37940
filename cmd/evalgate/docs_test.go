package main

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
	"github.com/spf13/cobra"
	"github.com/yuin/goldmark"
	mdast "github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	mdtext "github.com/yuin/goldmark/text"

	"evalgate/schema"
)

// docsRoot is the repository's top folder.
const docsRoot = "../.."

// expectExit runs evalgate and returns its stdout.
func expectExit(t *testing.T, want int, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := execute(args, &stdout, &stderr); code != want {
		t.Fatalf("evalgate %s exited %d with:\n%s%s\nwant exit %d", strings.Join(args, " "), code, &stderr, &stdout, want)
	}
	return stdout.String()
}

func TestDocsMentionEverySchemaField(t *testing.T) {
	code := manualCode(t)
	files, err := fs.Glob(schema.Sources, "*.cue")
	if err != nil || len(files) == 0 {
		t.Fatalf("the embedded schemas are %q, %v; want some", files, err)
	}
	for _, name := range files {
		for _, field := range schemaFieldNames(t, name) {
			if !code.mentions(field) {
				t.Errorf("no page of docs/ mentions `%s`, a field in schema/%s", field, name)
			}
		}
	}
}

// schemaFieldNames lists the regular fields of an embedded schema, at any depth.
func schemaFieldNames(t *testing.T, name string) (names []string) {
	t.Helper()
	source, err := schema.Sources.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	file, err := parser.ParseFile(name, source)
	if err != nil {
		t.Fatal(err)
	}
	ast.Walk(file, nil, func(node ast.Node) {
		if field, ok := node.(*ast.Field); ok {
			if label, _, err := ast.LabelName(field.Label); err == nil && strings.IndexAny(label, "#_") != 0 {
				names = append(names, label)
			}
		}
	})
	return names
}

func TestHelpFitsOneScreen(t *testing.T) {
	const rows, columns = 36, 120
	for queue := []*cobra.Command{new(app).rootCommand()}; len(queue) > 0; queue = queue[1:] {
		queue = slices.Concat(queue, queue[0].Commands())
		args := strings.Fields(queue[0].CommandPath() + " --help")[1:]
		lines := slices.Collect(strings.Lines(expectExit(t, 0, args...)))
		widest := slices.MaxFunc(lines, func(a, b string) int { return len(a) - len(b) })
		if width := len(widest) - 1; len(lines) > rows || width > columns {
			t.Errorf("the help of %s has %d rows and %d columns; want at most %d and %d", queue[0].CommandPath(), len(lines), width, rows, columns)
		}
	}
}

func TestDocsLinksResolve(t *testing.T) {
	pages := markdownPages(t)
	for name, page := range pages {
		for _, link := range page.links {
			target, err := url.Parse(link)
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			if target.IsAbs() {
				continue
			}
			file := name
			if target.Path != "" {
				file = path.Join(path.Dir(name), target.Path)
			}
			if _, err := fs.Stat(os.DirFS(docsRoot), file); err != nil {
				t.Errorf("%s links to %s: %v", name, link, err)
			} else if target.Fragment != "" && !slices.Contains(pages[file].anchors, target.Fragment) {
				t.Errorf("%s links to %s, but the anchors of %s are %q", name, link, file, pages[file].anchors)
			}
		}
	}
}

func TestReadmeListsEveryPage(t *testing.T) {
	readme := readDoc(t, filepath.Join(docsRoot, "README.md"))
	for name := range markdownPages(t) {
		if path.Dir(name) == "docs" && !strings.Contains(readme, "]("+name+") |") {
			t.Errorf("the README's table has no row for %s", name)
		}
	}
}

func TestDocsCUEExamplesParse(t *testing.T) {
	for name, page := range markdownPages(t) {
		for _, example := range page.code["cue"] {
			if _, err := parser.ParseFile(name, example); err != nil {
				t.Errorf("%s: %v, in:\n%s", name, err, example)
			}
		}
	}
}

func TestAgentRecipesLoad(t *testing.T) {
	const rest = `
suite: "recipe"
tasks: a: {goal: "Say yes.", verifiers: [{kind: "answer", equals: "yes"}]}
`
	recipes, err := filepath.Glob(filepath.Join(docsRoot, "examples", "agents", "*.cue"))
	if err != nil || len(recipes) == 0 {
		t.Fatalf("the recipes are %q, %v; want some", recipes, err)
	}
	for _, recipe := range recipes {
		dir := t.TempDir()
		writeExample(t, filepath.Join(dir, schema.SuiteFile), readDoc(t, recipe)+rest)
		expectExit(t, 0, "vet", "-C", dir)
	}
}

// A markdownPage is what the tests check of one Markdown file.
type markdownPage struct {
	links, anchors []string
	code           map[string][]string // fenced blocks, by language
}

// markdownPages reads the manual and the examples' pages, by path from the top folder.
func markdownPages(t *testing.T) map[string]markdownPage {
	t.Helper()
	pages := map[string]markdownPage{}
	for _, pattern := range []string{"*.md", "docs/*.md", "examples/*/*.md"} {
		names, err := fs.Glob(os.DirFS(docsRoot), pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("%s matches %q, %v; want some pages", pattern, names, err)
		}
		for _, name := range names {
			pages[name] = parseMarkdown([]byte(readDoc(t, filepath.Join(docsRoot, name))))
		}
	}
	return pages
}

// notInAnchor is what GitHub drops from a heading to name its anchor.
var notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)

func parseMarkdown(source []byte) markdownPage {
	page := markdownPage{code: map[string][]string{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(mdtext.NewReader(source))
	_ = mdast.Walk(document, func(node mdast.Node, entering bool) (mdast.WalkStatus, error) { // it returns no error
		if !entering {
			return mdast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *mdast.Link:
			page.links = append(page.links, string(node.Destination))
		case *mdast.Heading:
			title := notInAnchor.ReplaceAllString(string(node.Lines().Value(source)), "")
			page.anchors = append(page.anchors, strings.ReplaceAll(strings.ToLower(title), " ", "-"))
		case *mdast.FencedCodeBlock:
			language := string(node.Language(source))
			page.code[language] = append(page.code[language], string(node.Lines().Value(source)))
		}
		return mdast.WalkContinue, nil
	})
	return page
}

var inlineCode = regexp.MustCompile("`[^`\n]+`")

// codeSpans is the inline code of the manual. Prose does not count as a
// mention, since many fields are named with everyday words.
type codeSpans string

func manualCode(t *testing.T) codeSpans {
	t.Helper()
	pages, err := filepath.Glob(filepath.Join(docsRoot, "docs", "*.md"))
	if err != nil {
		t.Fatal(err)
	}
	var spans []string
	for _, page := range pages {
		spans = append(spans, inlineCode.FindAllString(readDoc(t, page), -1)...)
	}
	return codeSpans(strings.Join(spans, "\n"))
}

func (c codeSpans) mentions(name string) bool {
	return regexp.MustCompile(`[^\w-]` + regexp.QuoteMeta(name) + `[^\w-]`).MatchString(string(c))
}

func readDoc(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
