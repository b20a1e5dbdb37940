package render

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/schema"
)

var (
	//go:embed assets/page.html
	pageTemplate string
	//go:embed assets/page.css
	pageStyle string
	//go:embed assets/dom.js
	pageDOM string
	//go:embed assets/state.js
	pageState string
	//go:embed assets/rows.js
	pageRows string
	//go:embed assets/trial.js
	pageDialog string
	//go:embed assets/versus.js
	pageVersus string
	//go:embed assets/plots.js
	pagePlots string
	//go:embed assets/tasks.js
	pageTasks string
)

// Bounds on the text of a page; JSON has everything.
const (
	pageOpenFindings = 5 // the rest are folded
	pageMaxFindings  = 200
	pageMaxRemarks   = 200
	pageMaxText      = 2 << 10 // bytes of one message, detail or remark
)

func init() { Formats["html"] = HTML }

// A page is what the template draws. The verdict and its grounds are markup,
// so that they show without scripts; the script draws the rest from Data.
type page struct {
	Policy string
	Style  template.CSS
	Script template.JS
	Data   template.JS

	Verdict            gate.Verdict // empty for a complete report, which judges nothing
	Word, Headline     string
	Suite, Commit, Run string
	Statuses           []shownStatus // those that the headline counts
	Findings, Folded   []pageFinding
	Unlisted           int // findings past pageMaxFindings
	Figures, About     []pageFact
	Remarks            []string
	HasTasks           bool
}

type pageFact struct{ Name, Value, Note string }

type pageFinding struct {
	gate.Finding
	Rest   string // of a detail, after its first line
	Linked bool   // its task is on the page
	Paired bool   // with a failing trial beside a passing one
}

// HTML writes the view as one page that loads nothing.
func HTML(w io.Writer, v View) error {
	if v.Report == nil && v.Decision != nil {
		v.Report = v.Decision.Report
	}
	data, err := newPageData(v)
	if err != nil {
		return err
	}
	// Marshal escapes "<", so no text can end the element that holds the data.
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	t, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return err
	}
	script := pageDOM + pageState + pagePlots + pageRows + pageDialog + pageVersus + pageTasks
	p := newPage(v, data)
	p.Style, p.Script, p.Data = template.CSS(pageStyle), template.JS(script), template.JS(encoded)
	p.Policy = fmt.Sprintf("default-src 'none'; style-src %s; script-src %s; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'",
		hashSource(pageStyle), hashSource(script))
	return t.Execute(w, p)
}

// hashSource names inline content in a Content-Security-Policy. Browsers hash
// it after turning CRLF into LF.
func hashSource(content string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(content, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func pageLine(s string) string { return text.Line(text.Clip(s, pageMaxText)) }

func newPage(v View, data *pageData) *page {
	p, r := &page{Run: pageLine(v.RunID)}, v.Report
	var lines []string
	switch d := v.Decision; {
	case d != nil:
		p.Verdict, p.Word, p.Headline, lines = d.Verdict, string(d.Verdict), headline(d), remarks(d)
		p.Suite, p.Commit = pageLine(d.Suite), pageLine(d.GitCommit)
		p.Statuses = data.Statuses
		p.addFindings(d.Findings, data)
	case r.Incomplete != "":
		p.Verdict, p.Word, p.Headline, lines = gate.Inconclusive, "incomplete", r.Incomplete, summary(r)
	default:
		p.Word, p.Headline, lines = "report", text.Count(r.TotalTasks, "task")+", not compared with a baseline", summary(r)
	}
	p.Headline = pageLine(p.Headline)
	for _, line := range lines[:min(len(lines), pageMaxRemarks)] {
		p.Remarks = append(p.Remarks, pageLine(line))
	}
	if more := len(lines) - pageMaxRemarks; more > 0 {
		p.Remarks = append(p.Remarks, fmt.Sprintf("and %d more; --format json lists them all", more))
	}
	if r != nil {
		p.Suite, p.Commit = pageLine(r.Suite), pageLine(r.Metadata.GitCommit)
		p.HasTasks = len(data.Tasks) > 0
		p.Figures, p.About = pageFigures(v), pageAbout(r.Metadata)
	}
	return p
}

func (p *page) addFindings(findings []gate.Finding, data *pageData) {
	p.Unlisted = max(len(findings)-pageMaxFindings, 0)
	for i, f := range findings[:len(findings)-p.Unlisted] {
		task := data.task(f.TaskID)
		f.TaskID, f.Message, f.Remedy = pageLine(f.TaskID), pageLine(f.Message), pageLine(f.Remedy)
		if i+1 < len(findings)-p.Unlisted && i+1 != pageOpenFindings && findings[i+1].Remedy == findings[i].Remedy {
			f.Remedy = "" // said once, after the last that shares it
		}
		shown := pageFinding{Finding: f, Linked: task != nil, Paired: task != nil && task.Pair != nil}
		shown.Detail, shown.Rest, _ = strings.Cut(strings.Trim(text.Block(text.Clip(excerpt(f.Detail), pageMaxText)), "\n"), "\n")
		if i < pageOpenFindings {
			p.Findings = append(p.Findings, shown)
		} else {
			p.Folded = append(p.Folded, shown)
		}
	}
}

func pageFigures(v View) []pageFact {
	r := v.Report
	facts := []pageFact{{"pass@1", rate(r.PassAt1), "95% interval " + interval(gate.PassInterval(r))}}
	if d := v.Decision; d != nil && d.Change != nil {
		c := d.Change
		facts = append(facts, pageFact{"change in pass@1", fmt.Sprintf("%+.1f points", 100*c.Delta),
			fmt.Sprintf("95%% interval %+.1f to %+.1f", 100*c.Interval.Low, 100*c.Interval.High)})
	}
	if d := v.Decision; d != nil && d.Scores != nil {
		facts = append(facts, pageFact{"mean score", score(&d.Scores.Current), "baseline " + score(&d.Scores.Baseline)})
	} else if r.MeanScore != nil {
		facts = append(facts, pageFact{"mean score", score(r.MeanScore), "from 0 to 1"})
	}
	spent, took := "total "+totalCost(r), "p95 "+latency(r.P95LatencyMS)
	if b := v.Baseline; b != nil {
		spent, took = "baseline "+cost(b.MeanCost), "baseline "+latency(b.MeanLatencyMS)
	}
	aside := ""
	if slices.ContainsFunc(r.Tasks, func(t schema.TaskResult) bool { return len(t.Reruns) > 0 }) {
		aside = ", reruns aside"
	}
	return append(facts,
		pageFact{"mean cost" + aside, cost(r.MeanCost), spent},
		pageFact{"mean latency" + aside, latency(r.MeanLatencyMS), took})
}

func pageAbout(m schema.Metadata) (facts []pageFact) {
	for _, fact := range [][2]string{
		{"candidate", m.Candidate.Name}, {"command", cmp.Or(m.Candidate.Command, m.Candidate.Builtin)}, {"commit", m.GitCommit},
		{"started", m.StartedAt}, {"sandbox", m.Sandbox}, {"platform", m.Platform}, {"evalgate", m.EvalgateVersion},
	} {
		if fact[1] != "" {
			facts = append(facts, pageFact{Name: fact[0], Value: pageLine(fact[1])})
		}
	}
	return facts
}
