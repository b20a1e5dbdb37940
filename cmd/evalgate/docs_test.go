package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/parser"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"evalgate/schema"
)

// docsRoot is the repository's top folder.
const docsRoot = "../.."

// readmeBreak captures the README's steps: the text of the line to delete, its
// file, the arguments to run and the output that they begin with.
var readmeBreak = regexp.MustCompile("(?s)delete the `([^`]+)` line from `([^`]+)`:\n\n```console\n\\$ go run ./cmd/evalgate ([^\n]+)\n(.+?)```")

func TestReadmeBrokenAgentIsBlocked(t *testing.T) {
	steps := readmeBreak.FindStringSubmatch(readDoc(t, filepath.Join(docsRoot, "README.md")))
	if steps == nil {
		t.Fatalf("README.md has no steps that match %s", readmeBreak)
	}
	dir := copyBundledSuite(t)
	marker, agent, args, want := steps[1], filepath.Join(dir, steps[2]), strings.Fields(steps[3]), steps[4]

	lines := slices.Collect(strings.Lines(readDoc(t, agent)))
	kept := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return strings.Contains(line, marker) })
	if n := len(lines) - len(kept); n != 1 {
		t.Fatalf("%s has %d lines with %s; want 1", steps[2], n, marker)
	}
	if err := os.WriteFile(agent, []byte(strings.Join(kept, "")), 0o644); err != nil {
		t.Fatal(err)
	}

	var stdout, stderr strings.Builder
	t.Chdir(dir)
	code := execute(args, &stdout, &stderr)
	if code != 1 || !strings.HasPrefix(stdout.String(), want) {
		t.Errorf("evalgate %s exited %d with:\n%s%s\nwant exit 1 and output that begins:\n%s", steps[3], code, &stderr, &stdout, want)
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
	if err := os.WriteFile(filepath.Join(dir, schema.SuiteFile), []byte(suite), 0o644); err != nil {
		t.Fatal(err)
	}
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

func TestDocsMentionEveryCommandAndFlag(t *testing.T) {
	code := manualCode(t)
	for queue := []*cobra.Command{new(app).rootCommand()}; len(queue) > 0; queue = queue[1:] {
		cmd := queue[0]
		if cmd.Hidden {
			continue
		}
		queue = append(queue, cmd.Commands()...)
		if !code.mentions(cmd.CommandPath()) {
			t.Errorf("no page of docs/ mentions the command `%s`", cmd.CommandPath())
		}
		cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && !code.mentions("--"+flag.Name) {
				t.Errorf("no page of docs/ mentions `--%s`, a flag of %s", flag.Name, cmd.CommandPath())
			}
		})
	}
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
	span := regexp.MustCompile("`[^`\n]+`")
	var spans []string
	for _, page := range pages {
		spans = append(spans, span.FindAllString(readDoc(t, page), -1)...)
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
