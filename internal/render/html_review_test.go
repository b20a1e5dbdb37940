//go:build integration

package render

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	cdpage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/render/wording"
	"evalgate/internal/trial"
	"evalgate/schema"
)

const (
	reviewRun    = "20270104-091500.123-k3xq"
	reviewCommit = "9c41e7a0b2d35f68c41e7a0b2d35f68c41e7a0b2"
	reviewLongID = "checkout/refunds/partial_refund_of_a_bundle_with_an_expired_discount_code"
)

// A reviewTask has ten trials in the baseline. Its letters are trials: p passes and f fails.
type reviewTask struct {
	id, tags       string
	status         gate.Status
	was            int // passes in the baseline
	trials, reruns string
	cost           float64
}

var reviewTasks = []reviewTask{
	{"refund", "billing", gate.Regressed, 10, "fff", "fffpfff", 0.04},
	{reviewLongID, "billing api", gate.Regressed, 10, "fff", "fff", 0.11},
	{"refund-twice", "billing-v2", gate.Held, 10, "pppppppppp", "", 0.02},
	{"import-données", "csv", gate.Held, 10, "ppp", "", 0.06},
	{"export-donnees", "csv api", gate.Suspect, 9, "pff", "", 0.008},
	{"migrate-Łódź", "", gate.Improved, 3, "ppp", "", 0.2},
	{"rewrite-billing", "", gate.Held, 10, "ppp", "", 45},
	{"translate-menu", "", gate.Unguarded, 1, "fff", "", 0.013},
	{"flaky-network", "api", gate.Regressed, 10, "fff", "", 0.03}, // in quarantine
}

func (task reviewTask) results() (was, now schema.TaskResult) {
	sample := func(i int, passed bool, cost float64) schema.Sample {
		return schema.Sample{Index: i, Passed: passed, Cost: &cost, LatencyMS: 2000 + 90_000*cost, Edits: 1}
	}
	was = schema.TaskResult{TaskID: task.id, Planned: 10}
	for i := range 10 {
		was.Samples = append(was.Samples, sample(i, i < task.was, task.cost*1.25))
	}
	now = schema.TaskResult{TaskID: task.id, Tags: strings.Fields(task.tags), Planned: len(task.trials)}
	for i, letter := range task.trials {
		now.Samples = append(now.Samples, sample(i, letter == 'p', task.cost))
	}
	for i, letter := range task.reruns { // which cost three times as much
		s := sample(len(task.trials)+i, letter == 'p', 3*task.cost)
		s.Control = new(sample(s.Index, true, task.cost))
		now.Reruns = append(now.Reruns, s)
	}
	return was, now
}

// reviewLog is long, and that of a failure parts from that of a pass at the 31st step.
func reviewLog(s schema.Sample) trial.Log {
	log := trial.Log{Answer: "I refunded 18.00 EUR, the price that was paid."}
	price, step := "line.paid", "read_file docs/discounts.md"
	if !s.Passed {
		log = trial.Log{Answer: "I refunded 20.00 EUR.", Message: "test_refund: wanted 18.00, got 20.00"}
		price, step = "line.list_price", "edit shop/refund.py"
	}
	log.Diff = "--- a/shop/refund.py\n+++ b/shop/refund.py\n@@ -8,2 +8,2 @@\n def refund(line):\n" +
		"-    raise NotImplementedError\n+    return " + price + "\n"
	for i := range 70 {
		if i == 30 {
			log.Output += step + "\n"
		}
		log.Output += fmt.Sprintf("read_file shop/orders/module_%c%c.py\n", 'a'+i/26, 'a'+i%26)
	}
	return log
}

// reviewView is a blocked gate as a reviewer meets one.
func reviewView() View {
	old, r := &schema.Report{}, &schema.Report{Suite: "shop"}
	r.Metadata = schema.Metadata{GitCommit: reviewCommit, StartedAt: "2027-01-04T09:15:00Z", Platform: "linux/amd64"}
	d := gate.NewDecision()
	d.Report, d.BaselineVersion = r, "v1.1.0"
	for _, task := range reviewTasks {
		was, now := task.results()
		old.Tasks, r.Tasks = append(old.Tasks, was), append(r.Tasks, now)
		v := gate.TaskVerdict{TaskID: task.id, Status: task.status}
		v.Baseline, v.Current = gate.Count(was.Samples), gate.Count(now.Attempts())
		if task.reruns != "" {
			v.Control = &gate.Tally{Passes: len(task.reruns), Trials: len(task.reruns)}
			pairs := gate.Pairs{Change: gate.Count(now.Reruns), Control: *v.Control}
			d.Add(gate.Finding{
				Verdict: gate.Regression, Code: gate.TaskBelowControl, TaskID: task.id, Trial: new(3),
				Detail: reviewLog(schema.Sample{}).Message,
				Facts:  gate.Facts{Baseline: v.Baseline, Current: v.Current, Pairs: pairs},
			})
		}
		d.Tasks = append(d.Tasks, v)
	}
	d.Tasks[len(d.Tasks)-1].Quarantine = "the mock server drops connections"
	for _, report := range []*schema.Report{old, r} {
		slices.SortFunc(report.Tasks, func(a, b schema.TaskResult) int { return strings.Compare(a.TaskID, b.TaskID) })
		report.Summarize(0)
	}
	d.TrialsRun, _ = r.Spent()
	wording.Conclusion(&d.Conclusion, gate.Command{})
	records := func(visit func(trial.Record)) error {
		for _, task := range r.Tasks {
			for _, s := range task.Attempts() {
				record := trial.Record{TaskID: task.TaskID, Sample: s, Log: reviewLog(s)}
				if s.Control != nil {
					record.Control = &trial.Record{Sample: *s.Control, Log: reviewLog(*s.Control)}
				}
				visit(record)
			}
		}
		return nil
	}
	trend := []baseline.Entry{
		{Version: "v1.0.0", PassAt1: 0.72, Interval: gate.Interval{Low: 0.6, High: 0.82}},
		{Version: "v1.1.0", PassAt1: 0.81, Interval: gate.Interval{Low: 0.7, High: 0.9}},
	}
	return View{Report: r, Decision: d, Baseline: old, Records: records, Trend: trend, RunID: reviewRun}
}

// one is an expression for the first element that a selector matches, and all for an array of them.
func one(selector string) string { return fmt.Sprintf("document.querySelector(%q)", selector) }
func all(selector string) string { return fmt.Sprintf("[...document.querySelectorAll(%q)]", selector) }

// texts is an expression for the texts of those of the elements that are shown.
func texts(selector string) string {
	return all(selector) + `.filter(e => e.checkVisibility()).map(e => e.textContent).join("|")`
}

// inView is an expression for whether there are such elements, each whole in the window with nothing over it.
func inView(selector string) string {
	return all(selector) + `.map(e => {
		const r = e.getBoundingClientRect();
		const whole = r.left >= 0 && r.top >= 0 && r.right <= innerWidth && r.bottom <= innerHeight;
		return whole && e.contains(document.elementFromPoint(r.x + r.width / 2, r.y + r.height / 2));
	}).reduce((a, b) => a && b)`
}

// run waits for an expression, whatever its value.
func (tab pageTab) run(expression string) {
	tab.Helper()
	tab.expect("(await ("+expression+"), true)", "true")
}

// click presses the mouse on the middle of an element, and so hits whatever is on top there.
func (tab pageTab) click(selector string) {
	tab.Helper()
	if !strings.HasPrefix(selector, "dialog") {
		tab.run(one(selector) + `.scrollIntoView({block: "center"})`)
	}
	middle := "(r => [r.x + r.width / 2, r.y + r.height / 2])(" + one(selector) + ".getBoundingClientRect())"
	at, err := chromedp.Run(tab.ctx, chromedp.Evaluate[[]float64](middle))
	if err != nil {
		tab.Fatal(err)
	}
	tab.do(chromedp.MouseClickXY(at[0], at[1]))
}

// reload first waits for the browser to learn the page's latest address, or it would load the one before.
func (tab pageTab) reload() {
	tab.Helper()
	for {
		address, err := chromedp.Run(tab.ctx, chromedp.Evaluate[string]("location.href"))
		history, historyErr := chromedp.Call(tab.ctx, cdpage.GetNavigationHistory, struct{}{})
		if err := errors.Join(err, historyErr); err != nil {
			tab.Fatal(err)
		}
		if history.Entries[history.CurrentIndex].URL == address {
			break
		}
	}
	tab.do(chromedp.Reload())
}

func (tab pageTab) travel(steps int) {
	tab.Helper()
	tab.run(fmt.Sprintf(`new Promise(done => { addEventListener("popstate", done); history.go(%d) })`, steps))
}

// shoot saves a screenshot in each theme, if EVALGATE_TEST_SHOTS names a folder for them.
func (tab pageTab) shoot(name string) {
	tab.Helper()
	folder := os.Getenv("EVALGATE_TEST_SHOTS")
	if folder == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		tab.prefer(scheme)
		shot, err := chromedp.Call(tab.ctx, cdpage.CaptureScreenshot, cdpage.CaptureScreenshotParams{})
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, name+"-"+scheme+".png"), shot.Data, 0o644)
		}
		if err != nil {
			tab.Fatal(err)
		}
	}
}

func TestHTMLAsAReviewerMeetsIt(t *testing.T) {
	browser := startBrowser(t)
	for name, check := range map[string]func(pageTab){
		"counts": checkCounts, "tags": checkTags, "points": checkPoints, "history": checkHistory, "phone": checkPhone,
		"long output": checkLongOutput, "reruns": checkReruns, "scale": checkScale, "statuses": checkStatuses,
		"versus": checkVersus,
	} {
		t.Run(name, func(t *testing.T) { check(openPage(browser, t, reviewView())) })
	}
	t.Run("histogram", func(t *testing.T) {
		r := reviewView().Report
		for i := range r.Task("translate-menu").Samples {
			r.Task("translate-menu").Samples[i].Cost = new(0.0)
		}
		checkHistogram(openPage(browser, t, View{Report: r}))
	})
	t.Run("shared point", func(t *testing.T) {
		v := pageView(trial.Log{}, "p", "f", "p")
		v.Report.Tasks[2].Samples[0].Cost = v.Report.Tasks[1].Samples[0].Cost
		tab := openPage(browser, t, v)
		tab.click(`.points [aria-label^="task-00001"]`)
		tab.expect(shownTasks, "task-00001,task-00002")
	})
}

const (
	costPlot    = "#plots figure:nth-child(2)"
	firstCell   = "#rows .cell"
	refundPoint = costPlot + ` [aria-label^="refund ("]`
)

func checkCounts(tab pageTab) {
	tab.expect(texts("#filters button"), "all 9|regressed 2|suspect 1|unguarded 1|improved 1|held 3|quarantined 1")
	for _, typed := range []string{"données", "DONNEES", "donne\u0301es"} {
		tab.run(`byId("search").focus() ?? byId("search").select()`)
		tab.press(typed)
		tab.expect(shownTasks, "export-donnees,import-données")
		tab.expect(texts("#filters button"), "all 2|regressed 0|suspect 1|unguarded 0|improved 0|held 1|quarantined 0")
	}
	tab.expect(all("#tag option")+".map(e => e.text)", "any,api (1),billing (0),billing-v2 (0),csv (2)")
	tab.click("#filters [value=regressed]") // it would list nothing, so it does nothing
	tab.expect(shownTasks, "export-donnees,import-données")
	tab.run(`byId("search").focus() ?? byId("search").select()`)
	tab.press("lodz")
	tab.expect(shownTasks, "migrate-Łódź")
	tab.press("z")
	tab.click("#clear")
	tab.expect(`[byId("search").value, byId("count").textContent]`, ",1–9 of 9")
}

func checkTags(tab pageTab) {
	tab.click("#rows .tag")
	tab.expect(shownTasks, "refund,"+reviewLongID) // not the tag billing-v2, nor the task rewrite-billing
	tab.expect(`byId("tag").value`, "billing")
	tab.expect(texts("#filters [value=all], #filters [value=held]"), "all 2|held 0")
	tab.run(`byId("tag").focus()`)
	tab.press(kb.ArrowDown)
	tab.expect(shownTasks, "refund-twice")
}

func checkPoints(tab pageTab) {
	tab.click("#filters [value=held]")
	tab.click(refundPoint)
	tab.expect(shownTasks, "refund") // not refund-twice, nor the other task in refunds/
	tab.expect(inView("#rows tr"), "true")
	tab.click("#unpick")
	tab.expect(`byId("count").textContent`, "1–9 of 9")

	tab.run(all(".findings button") + ".at(-1).focus()")
	tab.press(kb.Tab, kb.End)
	tab.expect(`document.activeElement.ariaLabel.split(":")[0]`, "this run")
	tab.press(kb.Tab, kb.ArrowRight, kb.ArrowRight)
	tab.expect(texts(costPlot+" .readout"), "export-donnees (suspect): 0.01 to 0.008")
	tab.press(kb.Enter)
	tab.expect(shownTasks, "export-donnees")
}

func checkHistory(tab pageTab) {
	const shown = `[byId("search").value, document.querySelector("[aria-pressed=true]").value, byId("tag").value,
		byId("sort").value, ` + shownTasks + `, ` + shownTrial + `].join("|")`
	tab.press(toSearch, "ref")
	tab.click("#filters [value=regressed]")
	tab.run(`byId("sort").focus()`)
	tab.press(kb.ArrowDown, kb.Tab, kb.ArrowDown)
	tab.click(firstCell)
	last := "ref|regressed|api|name|" + reviewLongID + "|" + reviewLongID + ", trial 0"
	tab.expect(shown, last)
	tab.reload()
	tab.expect(shown, last)
	for _, want := range []string{
		"ref|regressed|api|name|" + reviewLongID + "|none",
		"ref|regressed||name|" + reviewLongID + ",refund|none",
		"ref|regressed||worst first|refund," + reviewLongID + "|none",
	} {
		tab.travel(-1)
		tab.expect(shown, want)
	}
	tab.travel(-2) // the typing was one step
	tab.expect(`[byId("search").value, byId("count").textContent]`, ",1–9 of 9")
	tab.travel(5)
	tab.expect(shown, last)

	tab.run(`new Promise(done => {
		addEventListener("popstate", done);
		location.hash = "status=x&sort=constructor&tag=x&page=99&open=x&trial=versus";
	})`)
	tab.expect(`[byId("count").textContent, byId("sort").value, `+shownTrial+`]`, "1–9 of 9,worst first,none")
}

func checkPhone(tab pageTab) {
	for _, width := range []int64{1200, 1024, 700, 390} {
		tab.resize(width, 844)
		tab.expect(`document.documentElement.scrollWidth <= innerWidth`, "true")
		for i := range reviewTasks {
			row := fmt.Sprintf("#rows tr:nth-child(%d)", i+1)
			tab.run(one(row) + `.scrollIntoView({block: "center"})`)
			tab.expect(inView(row+" :is(th, .pill, .number:not(.nothing), .cell)"), "true")
		}
		tab.expect(all("#rows th, #rows td")+".every(e => e.scrollWidth <= e.clientWidth)", "true")
	}
	tab.expect(all("#rows tr:first-child .number:not(.mean)")+
		`.map(e => getComputedStyle(e, "::before").content + e.textContent)`, `"Baseline"10/10,"Current"1/10,"Control"7/7`)
	tab.resize(390, 2000)
	tab.run("scrollTo(0, 0)")
	tab.shoot("phone-top")
	tab.resize(390, 1400)
	tab.run(`byId("tasks").scrollIntoView()`)
	tab.shoot("phone-tasks")
}

func checkLongOutput(tab pageTab) {
	for _, width := range []int64{1280, 390} {
		tab.resize(width, 800)
		tab.click("#rows tr:nth-child(2) [data-rerun]")
		tab.run(`byId("trial").scrollTop = 900`)
		tab.expect(`byId("trial").scrollTop`, "900")
		tab.expect(inView("#trial-title span, #earlier, #later, #close"), "true")
		tab.shoot(fmt.Sprint("trial-", width))
		tab.click("dialog #later")
		tab.expect(shownTrial, reviewLongID+", trial 4 (a rerun)")
		tab.expect(`byId("trial").scrollTop`, "0")
		tab.run(`byId("trial").scrollTop = 900`)
		tab.click("dialog #close")
		tab.click(firstCell)
		tab.expect(`byId("trial").scrollTop`, "0")
		tab.press(kb.Escape)
	}
}

func checkReruns(tab pageTab) {
	// The planned trials cost 0.04, less than the baseline's, and the reruns 0.12.
	tab.expect(one("#rows .mean")+".innerText", "0.096\nwith 7 reruns\nwas 0.05\ncontrol 0.04")
	tab.expect(texts("#figures dt"), "pass@1|mean cost, reruns aside|mean latency, reruns aside")
	marks := all("#rows tr:first-child .cell") + ".slice(2, 4)"
	tab.expect(marks+".map(e => e.ariaLabel)", "trial 2: failed,trial 3 (a rerun): failed; the control passed")
	tab.expect(marks+".map(e => getComputedStyle(e).borderRadius)", "4px,50%")
	tab.expect(marks+`.map(e => getComputedStyle(e, "::after").content)`, `none,"✓"`)
	tab.expect(`/a rerun.*the control/s.test(byId("legend").innerText)`, "true")
}

func checkScale(tab pageTab) {
	tab.expect(texts(costPlot+" small")+`.includes("Logarithmic")`, "true")
	// One task costs 200 times as much as the next, and still no two share a mark or lie within 3 px.
	tab.expect(all(costPlot+" .points path")+`.map(e => e.getBoundingClientRect())
		.filter((a, _, all) => all.every(b => a === b || Math.hypot(a.x - b.x, a.y - b.y) > 3)).length`, "9")
	tab.expect(texts(costPlot+" .key span"), "regressed: proven worse|suspect: looks worse, not proven|"+
		"unguarded: a fall cannot be proven|improved: looks better|held: no clear change|quarantined: cannot block|"+
		"no change; above is a rise")
	tab.resize(1280, 1900)
	tab.shoot("desktop")
}

func checkHistogram(tab pageTab) {
	tab.expect(texts("header dd"), "shop|9c41e7a0b2d3|not a stored run")
	tab.expect(all("#plots figure:first-child .points rect")+".length >= 7", "true")
	tab.expect(texts("#rows .pill"), strings.Repeat("failing|", 3)+"mixed|mixed"+strings.Repeat("|passing", 4))
	tab.resize(1280, 1300)
	tab.shoot("report")
	tab.click(`.points [aria-label="translate-menu: 0"]`)
	tab.expect(shownTasks, "translate-menu")
	tab.expect(texts("#rows .standing > *"), "failing|no trial passed")
}

func checkStatuses(tab pageTab) {
	const origin = "shop|9c41e7a0b2d3|" + reviewRun
	tab.expect(texts("header dd"), origin)
	tab.expect(texts("#meanings dt"), "regressed|suspect|unguarded|improved|held|quarantined")
	tab.expect(one("#meanings dd")+`.textContent.startsWith("Proven worse")`, "true")
	tab.expect(all("[data-tone=held].pill")+".map(e => getComputedStyle(e).color).every((c, _, all) => c === all[0])",
		"true")
	tab.expect(all("#filters button")+".every(e => e.title)", "true")
	tab.expect(texts("#rows tr:first-child .standing > *"), "regressed|proven worse")
	tab.expect(one("h1 + p")+`.textContent.match(/\d (regressed|quarantined)/g)`, "2 regressed,1 quarantined")
	tab.expect(one(`.points [aria-label^="flaky"]`)+".ariaLabel", "flaky-network (quarantined): 0.0375 to 0.03")
	tab.click("#filters [value=quarantined]")
	tab.expect(shownTasks, "flaky-network")
	tab.expect(texts("#rows .standing > *"), "quarantined|cannot block; otherwise regressed")
	tab.click(firstCell)
	tab.expect(texts("#trial-links span"), "quarantined|cannot block; otherwise regressed")
	tab.expect(texts("dialog .origin dd"), origin)
}

func checkVersus(tab pageTab) {
	const arranged = `(([a, b]) => a.top === b.top && a.right <= b.left ? "beside" : a.bottom <= b.top && "stacked")`
	for width, want := range map[int64]string{1280: "beside", 390: "stacked"} {
		tab.resize(width, 800)
		tab.click(".findings [data-trial=versus]")
		tab.expect(shownTrial, "refund, a failing trial beside a passing one")
		tab.expect(inView("#parting, #trial-title, #close"), "true")
		tab.expect(texts("#parting > b"), "They part here, at step 31")
		tab.expect(texts("#parting pre"), "edit shop/refund.py|read_file docs/discounts.md")
		tab.expect(arranged+"("+all("#parting pre")+".map(e => e.getBoundingClientRect()))", want)
		tab.expect(`byId("trial").scrollWidth <= byId("trial").clientWidth`, "true")
		tab.shoot(fmt.Sprint("versus-parting-", width))
		tab.click("dialog #trial-links button")
		tab.expect(`byId("trial").innerText.includes("the control's trial 3")`, "true")
		tab.expect(texts("#trial-body section:nth-of-type(2) pre"),
			"I refunded 20.00 EUR.|I refunded 18.00 EUR, the price that was paid.")
		tab.expect(texts("#trial-body .added"), "+    return line.list_price\n|+    return line.paid\n")
		tab.shoot(fmt.Sprint("versus-top-", width))
		tab.press(kb.Escape)
	}
	tab.click(firstCell)
	tab.click("dialog .versus")
	tab.expect(inView("#parting"), "true")
	tab.reload()
	tab.expect(inView("#parting"), "true")
}
