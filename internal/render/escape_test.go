package render

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	source "github.com/yuin/goldmark/text"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/schema"
)

func addSeeds(f *testing.F) {
	for _, seed := range []string{
		"", " ", "plain", "@octocat @org/team #12 GH-12 a/b#3 deadbeef1 :tada: $x$", "www.example.com https://example.com a@example.com",
		"</details><img src=x><!--", "[a](b) ![a](b) [^1] *a* _a_ ~~a~~ &#64;a", "# h\n> q\n- [ ] i\n===\n---", "1. one", "2) two",
		"a|b", `a\|b\\|*c*`, `\`, "`", "a ` b `` c", "```\n@a\n```\n~~~", strings.Repeat("`", 300) + "\n@a",
		"::error::x\n  ::stop-commands::y\r::add-mask::z", "##[error]x ###[group]", "%0A::error::x,line=9", "\u2028::error::x\u0085::error::y",
		"\x00\x1b[2J\xff\xed\xa0\x80\ufffe\uffff]]>", "日本語\u202e", strings.Repeat("\x00", 9000), strings.Repeat("::a @b ", 2000),
	} {
		f.Add(seed)
	}
}

// viewsOf returns a decision and a run with s wherever a task or an agent has a say.
func viewsOf(s string) []View {
	id := "t" + s
	r := &schema.Report{Suite: s, Incomplete: s, Tasks: []schema.TaskResult{{TaskID: id, Planned: 1, Samples: []schema.Sample{{SelfReported: new(true), Detail: s}}}}}
	r.Summarize(0)
	d := &gate.Decision{
		Conclusion: gate.Conclusion{Verdict: gate.Regression, Notices: []string{s}}, BaselineVersion: s, Report: r,
		Differences: []gate.Difference{{Field: s, Baseline: s, Current: s}}, TagChanges: []gate.Change{{Tag: s}},
		Tasks: []gate.TaskVerdict{{TaskID: id, Status: gate.Regressed, Quarantine: s}},
	}
	for range maxDetailed/2 + 1 {
		d.Add(gate.Finding{Verdict: gate.Regression, TaskID: id, Message: s, Detail: s, Remedy: s}, gate.Finding{Verdict: gate.Regression, Message: s})
	}
	files := map[string]schema.Pos{id: {File: s}}
	return []View{{Report: r, Decision: d, Files: files}, {Report: r, Files: files}}
}

var (
	// What GitHub acts on in text outside code.
	liveText = regexp.MustCompile("[@#<>&$`|*_\\[\\\\]|(?i:gh-\\d|[0-9a-f]{7})|:[\\w+-]+:")
	ownHTML  = regexp.MustCompile(`^(<details><summary>[\w ,]+</summary>|</details>)\s*$`)
	// The runner's view of a line, and the only commands that it may find.
	command    = regexp.MustCompile(`(?m)^[\s\pZ]*::.*|##\[`)
	ownCommand = regexp.MustCompile(`^::(?:error|warning) (?:file=[^:,]*,line=1,)?title=([^:,]*)::(.*)$`)
)

func FuzzMarkdownStaysText(f *testing.F) {
	addSeeds(f)
	parser := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote)).Parser()
	f.Fuzz(func(t *testing.T, s string) {
		for _, v := range viewsOf(s) {
			md := []byte(draw(t, "markdown", v))
			if len(md) >= 60_000 || !utf8.Valid(md) || command.Match(md) {
				t.Fatalf("too long, not UTF-8 or a workflow command: %q", md)
			}
			counts := map[ast.NodeKind]int{}
			_ = ast.Walk(parser.Parse(source.NewReader(md)), func(n ast.Node, entering bool) (ast.WalkStatus, error) {
				if !entering {
					return ast.WalkContinue, nil
				}
				counts[n.Kind()]++
				if !inert(n, md) {
					t.Fatalf("live %s in:\n%s", n.Kind(), md)
				}
				return ast.WalkContinue, nil
			})
			if folds := counts[ast.KindHTMLBlock]; counts[ast.KindHeading] != 1 || counts[gfm.KindTable] != 1 || folds != 2 && folds != 6 {
				t.Fatalf("the layout changed, to %v, in:\n%s", counts, md)
			}
		}
	})
}

// inert reports whether a node is plain text, code or the comment's own layout.
func inert(n ast.Node, md []byte) bool {
	switch n := n.(type) {
	case *ast.Text:
		return n.Parent().Kind() == ast.KindCodeSpan || !liveText.Match(n.Value(md))
	case *ast.HTMLBlock:
		return ownHTML.Match(n.Lines().Value(md))
	case *ast.Emphasis:
		return n.ChildCount() == 1 && n.FirstChild().Kind() == ast.KindCodeSpan
	case *ast.List:
		return n.Parent().Kind() == ast.KindDocument && !n.IsOrdered()
	case *ast.Document, *ast.Heading, *ast.Paragraph, *ast.TextBlock, *ast.ListItem, *ast.CodeSpan, *ast.FencedCodeBlock,
		*gfm.Table, *gfm.TableHeader, *gfm.TableRow, *gfm.TableCell:
		return true
	}
	return false
}

func FuzzJUnitStaysValid(f *testing.F) {
	addSeeds(f)
	f.Fuzz(func(t *testing.T, s string) {
		for _, v := range viewsOf(s) {
			cases := parseJUnit(t, v).Cases
			if len(cases) != 2 || cases[1].Name != text.Line("t"+s) || cases[1].Failure == nil {
				t.Fatalf("cases %+v; want the run and one failed task, named %q", cases, text.Line("t"+s))
			}
			if out := draw(t, "junit", v); command.MatchString(out) {
				t.Fatalf("a workflow command in %q", out)
			}
		}
	})
}

func FuzzGitHubIssuesOnlyItsOwnCommands(f *testing.F) {
	addSeeds(f)
	unescape := strings.NewReplacer("%0A", "\n", "%3A", ":", "%2C", ",", "%25", "%")
	f.Fuzz(func(t *testing.T, s string) {
		for _, v := range viewsOf(s) {
			out := draw(t, "github", v)
			found := command.FindAllString(out, -1)
			if want := min(len(v.problems()), maxAnnotations) + len(doubts(v)); len(found) != want || strings.ContainsAny(out, "\r\x1b") {
				t.Fatalf("%d commands, want %d, in %q", len(found), want, out)
			}
			for _, line := range found {
				m := ownCommand.FindStringSubmatch(line)
				if m == nil || strings.Contains(line, "##[") || len(unescape.Replace(m[1])) > maxTitleBytes || len(unescape.Replace(m[2])) > maxAnnotationBytes {
					t.Fatalf("a foreign or oversized command: %q", line)
				}
			}
		}
	})
}
