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
	"github.com/spf13/pflag"
	"github.com/yuin/goldmark"
	mdast "github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	mdtext "github.com/yuin/goldmark/text"

	"evalgate/schema"
)

// docsRoot is the repository's top folder.
const docsRoot = "../.."

// readmeBreak captures the README's steps: the text of the line to delete, its
// file, the arguments to run and the output that they begin with.
var readmeBreak = regexp.MustCompile("(?s)delete the `([^`]+)` line from `([^`]+)`:\n\n```console\n\\$ go run ./cmd/evalgate ([^\n]+)\n(.+?)```")

func TestReadmeBrokenAgentIsBlocked(t *testing.T) {
	steps := findSteps(t, "README.md", readmeBreak)
	marker, agent, args, want := steps[1], steps[2], strings.Fields(steps[3]), steps[4]
	t.Chdir(copyBundledSuite(t))
	deleteLine(t, agent, marker)
	runID := regexp.MustCompile(` \d{8}-\d{6}\S+`) // it differs from run to run
	got := expectExit(t, 1, args...)
	if !strings.HasPrefix(runID.ReplaceAllString(got, ""), runID.ReplaceAllString(want, "")) {
		t.Errorf("evalgate %s printed:\n%s\nwant output that begins:\n%s", steps[3], got, want)
	}
}

var (
	// readmeOwnAgent captures the names and contents of two files, the commands
	// to run, and the text to replace and its replacement, which break the first file.
	readmeOwnAgent = regexp.MustCompile("(?s)save this as `([^`]+)`:\n\n```python\n(.+?)```\n\nand this as `([^`]+)`:\n\n```cue\n(.+?)```" +
		"\n\n```sh\n(.+?)```\n\nChange `([^`]+)` to `([^`]+)`")

	// startBreak captures the commands that make a suite, the text of the line
	// to delete, its file, and the commands that find the fault and show it.
	startBreak = regexp.MustCompile("(?s)```sh\n(.+?)```.+?Delete the `([^`]+)` line from `([^`]+)`.+?```sh\n([^\n]+)\n(.+?)```")
)

func TestReadmeOwnAgentIsGated(t *testing.T) {
	steps := findSteps(t, "README.md", readmeOwnAgent)
	t.Chdir(t.TempDir())
	writeExample(t, steps[1], steps[2])
	writeExample(t, steps[3], steps[4])
	followSteps(t, 0, steps[5])
	writeExample(t, steps[1], strings.Replace(steps[2], steps[6], steps[7], 1))
	expectExit(t, 1, "gate")
}

func TestGettingStartedIsBlocked(t *testing.T) {
	steps := findSteps(t, "docs/start.md", startBreak)
	t.Chdir(t.TempDir())
	followSteps(t, 0, steps[1])
	deleteLine(t, steps[3], steps[2])
	followSteps(t, 1, steps[4])
	followSteps(t, 0, steps[5])
}

func findSteps(t *testing.T, page string, pattern *regexp.Regexp) []string {
	t.Helper()
	steps := pattern.FindStringSubmatch(readDoc(t, filepath.Join(docsRoot, page)))
	if steps == nil {
		t.Fatalf("%s has no steps that match %s", page, pattern)
	}
	return steps
}

// followSteps runs lines of cd and evalgate, each of which must exit with code.
func followSteps(t *testing.T, code int, script string) {
	t.Helper()
	for line := range strings.Lines(script) {
		command, _, _ := strings.Cut(line, "#")
		switch words := strings.Fields(command); words[0] {
		case "cd":
			t.Chdir(words[1])
		case "evalgate":
			expectExit(t, code, words[1:]...)
		default:
			t.Fatalf("cannot follow %q", line)
		}
	}
}

// expectExit runs evalgate and returns its stdout.
func expectExit(t *testing.T, want int, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if code := execute(args, &stdout, &stderr); code != want {
		t.Fatalf("evalgate %s exited %d with:\n%s%s\nwant exit %d", strings.Join(args, " "), code, &stderr, &stdout, want)
	}
	return stdout.String()
}

// deleteLine removes from a file the one line that holds marker.
func deleteLine(t *testing.T, name, marker string) {
	t.Helper()
	lines := slices.Collect(strings.Lines(readDoc(t, name)))
	kept := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.Contains(line, marker) })
	if n := len(lines) - len(kept); n != 1 {
		t.Fatalf("%s has %d lines with %s; want 1", name, n, marker)
	}
	writeExample(t, name, strings.Join(kept, ""))
}

func writeExample(t *testing.T, name, content string) {
	t.Helper()
	if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// copyBundledSuite returns a temporary copy of the repository's own suite.
func copyBundledSuite(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{schema.TasksDir, schema.BaselinesDir, "examples/scripted"} {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(docsRoot, name))); err != nil {
			t.Fatal(err)
		}
	}
	suite := readDoc(t, filepath.Join(docsRoot, schema.SuiteFile))
	writeExample(t, filepath.Join(dir, schema.SuiteFile), suite)
	return dir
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

// TestCommandsPageListsEveryFlag checks both ways: no flag is left out, and none is made up.
func TestCommandsPageListsEveryFlag(t *testing.T) {
	listed := listedUsages(readDoc(t, filepath.Join(docsRoot, "docs", "commands.md")))
	root := new(app).rootCommand()
	root.InitDefaultCompletionCmd()
	var actual []string
	for queue := root.Commands(); len(queue) > 0; queue = queue[1:] {
		cmd := queue[0]
		if cmd.Name() != "completion" { // its shells are arguments in the manual
			queue = slices.Concat(queue, cmd.Commands())
		}
		if cmd.Hidden || cmd.Name() == "baseline" { // which only groups others
			continue
		}
		name := strings.TrimPrefix(cmd.CommandPath(), "evalgate ")
		actual = append(actual, name)
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				actual = append(actual, name+" --"+flag.Name)
			}
		})
	}
	for _, usage := range actual {
		if !slices.Contains(listed, usage) {
			t.Errorf("docs/commands.md does not list evalgate %s", usage)
		}
	}
	for _, usage := range listed {
		if !slices.Contains(actual, usage) {
			t.Errorf("docs/commands.md lists evalgate %s, which does not exist", usage)
		}
	}
}

var (
	commandHeading = regexp.MustCompile("^## `evalgate((?: [a-z]+)+)")
	flagRow        = regexp.MustCompile("^\\| (?:`-\\w`, )?`(--[\\w-]+)[^|]*\\|([^|]*)")
	inlineCode     = regexp.MustCompile("`[^`\n]+`")
)

// listedUsages returns each "COMMAND" and "COMMAND --FLAG" of the commands page.
// Before the first command's heading, a flag's row names the commands that share it.
func listedUsages(page string) (usages []string) {
	section := ""
	for line := range strings.Lines(page) {
		row := flagRow.FindStringSubmatch(line)
		switch heading := commandHeading.FindStringSubmatch(line); {
		case heading != nil:
			section = strings.TrimSpace(heading[1])
			usages = append(usages, section)
		case row != nil && section != "":
			usages = append(usages, section+" "+row[1])
		case row != nil:
			for _, command := range inlineCode.FindAllString(row[2], -1) {
				usages = append(usages, strings.Trim(command, "`")+" "+row[1])
			}
		}
	}
	return usages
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
