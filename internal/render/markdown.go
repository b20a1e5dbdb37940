package render

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/internal/versus"
	"evalgate/schema"
)

// Each part of a comment stops once the whole has reached its limit, in bytes.
// GitHub refuses 65,536 characters; what is left over is for closing lines and
// for whatever a workflow adds.
const (
	detailsLimit  = 20_000
	findingsLimit = 36_000
	notesLimit    = 44_000
	tagsLimit     = 48_000
	tasksLimit    = 58_000

	maxDetailed = 10 // findings that are shown with their detail
)

type comment struct {
	strings.Builder
	pairs map[string]versus.Pair // by task, until it is shown
}

// Markdown writes a comment for a pull request, of under 60,000 bytes: the
// verdict and what blocks, with the rest folded.
func Markdown(w io.Writer, v View) error {
	c := comment{pairs: map[string]versus.Pair{}}
	if len(v.problems()) > 0 {
		pairs, _ := v.pairs(maxDetailed) // a damaged journal must not cost the verdict its comment
		for _, p := range pairs {
			c.pairs[p.TaskID] = p
		}
	}
	if v.Decision != nil {
		c.decision(v.Decision, v.problems())
	} else {
		c.report(v.Report, v.problems())
	}
	_, err := io.WriteString(w, c.String())
	return err
}

func (c *comment) decision(d *gate.Decision, problems []gate.Finding) {
	mark := cmp.Or(map[gate.Verdict]string{gate.Pass: "✅", gate.Inconclusive: "⚠️"}[d.Verdict], "❌")
	fmt.Fprintf(c, "## %s evalgate: %s\n\n%s\n", mark, mdProse(strings.ToUpper(string(d.Verdict))), mdProse(headline(d)))
	c.findings(problems)

	untagged := *d // a long list of tags must not crowd out the notes
	untagged.TagChanges = nil
	untagged.Edits, untagged.Behaviour = nil, nil
	if lines := agentLines(d); len(lines) > 0 {
		c.WriteString("\n")
		c.list(notesLimit, lines)
	}
	if lines := remarks(&untagged); len(lines) > 0 {
		label := "Figures"
		if n := len(d.Notices) + len(d.Differences); n > 0 {
			label += " and " + text.Count(n, "note")
		}
		c.fold(label, func() { c.list(notesLimit, lines) })
	}
	if lines := remarks(&gate.Decision{TagChanges: d.TagChanges}); len(lines) > 0 {
		c.fold("Change by tag", func() { c.list(tagsLimit, lines) })
	}
	c.tasks(2, listTasks(d, maxCommentRows))
}

func (c *comment) report(r *schema.Report, problems []gate.Finding) {
	fmt.Fprintf(c, "## evalgate: run of %s\n", mdCode(r.Suite))
	c.findings(problems)
	c.WriteString("\n")
	c.list(notesLimit, summary(r))
	sorted := *r
	sorted.Tasks = slices.Clone(r.Tasks)
	slices.SortStableFunc(sorted.Tasks, func(a, b schema.TaskResult) int { return worseFirst(&a, &b) })
	header, rows := reportRows(&sorted)
	c.tasks(1, listing{header: header, rows: rows})
}

// findings names as many as fit, the first few with their detail and remedy.
func (c *comment) findings(findings []gate.Finding) {
	c.fit(findingsLimit, len(findings), func(i int) string {
		f := findings[i]
		title := mdProse(f.Message)
		if id := mdCode(f.TaskID); id != "" {
			title = "**" + id + "**: " + title
		}
		if i >= maxDetailed || c.Len() > detailsLimit {
			return "\n- " + title + "\n"
		}
		s := "\n" + title + "\n"
		if f.Detail != "" {
			s += "\n" + mdFence(excerpt(f.Detail))
		}
		s += c.against(f.TaskID)
		if f.Remedy != "" && (i+1 == min(len(findings), maxDetailed) || findings[i+1].Remedy != f.Remedy) {
			s += "\nNext: " + mdCode(f.Remedy) + "\n"
		}
		return s
	})
}

// against returns the short form of a task's pair, once.
func (c *comment) against(id string) string {
	p, found := c.pairs[id]
	delete(c.pairs, id)
	if !found || brief(p) == "" {
		return ""
	}
	return "\n" + mdProse("Against "+p.Passing.Name()+", which passed:") + "\n\n" + mdFence(brief(p))
}

func (c *comment) list(limit int, lines []string) {
	c.fit(limit, len(lines), func(i int) string { return "- " + mdProse(lines[i]) + "\n" })
}

// tasks folds a table. The first left columns are text, and the rest figures.
func (c *comment) tasks(left int, l listing) {
	header, rows := l.header, l.rows
	if len(rows) == 0 {
		return
	}
	label := text.Count(len(rows), "task")
	if l.unlisted != "" {
		label += " of note"
	}
	c.fold(label+", worst first", func() {
		for _, name := range header {
			c.WriteString("| " + mdProse(name) + " ")
		}
		c.WriteString("|\n" + strings.Repeat("|---", left) + strings.Repeat("|--:", len(header)-left) + "|\n")
		c.fit(tasksLimit, len(rows), func(i int) string { return mdRow(rows[i]) })
		if l.unlisted != "" {
			c.WriteString("\n" + mdProse(l.unlisted) + "\n")
		}
	})
}

// fold hides what body writes behind a label, which is trusted.
func (c *comment) fold(label string, body func()) {
	c.WriteString("\n<details><summary>" + label + "</summary>\n\n")
	body()
	c.WriteString("\n</details>\n")
}

// fit writes as many of n items as keep the comment within limit, and counts the rest.
func (c *comment) fit(limit, n int, item func(int) string) {
	for i := range n {
		s := item(i)
		if c.Len()+len(s) > limit {
			fmt.Fprintf(c, "\nand %d more; the JSON report lists them all\n", n-i)
			return
		}
		c.WriteString(s)
	}
}
