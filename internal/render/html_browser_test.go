//go:build integration

package render

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"evalgate/gate"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// Expressions for what a reader sees.
const (
	shownTasks  = `[...document.querySelectorAll("#rows th span")].map(e => e.textContent).join()`
	focusedCell = `document.activeElement.parentNode.ariaLabel + ", " + document.activeElement.ariaLabel`
	shownTrial  = `document.querySelector("dialog[open] h2")?.textContent ?? "none"`
	background  = `getComputedStyle(document.body).backgroundColor`
	plotTitles  = `[...document.querySelectorAll("#plots h2")].map(e => e.textContent).join()`
)

// toSearch is the shortcut. Unlike a keyboard, chromedp types its character
// even though the page cancels the key, so that is deleted again.
const toSearch = "/" + kb.Backspace

// A pageTab is a browser tab with a page open, from a file as a reader has it.
type pageTab struct {
	*testing.T
	ctx context.Context
}

func startBrowser(t *testing.T) context.Context {
	// chromedp turns Chromium's sandbox off only for root, and background networking always.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(cmp.Or(os.Getenv("EVALGATE_TEST_BROWSER"), "chromium")), chromedp.WSURLReadTimeout(2*time.Minute),
		chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeBrowser := chromedp.NewContext(ctx)
	t.Cleanup(closeBrowser)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting Chromium: %v; put chromium on PATH or set EVALGATE_TEST_BROWSER", err)
	}
	return ctx
}

func openPage(browser context.Context, t *testing.T, v View) pageTab {
	page, _ := drawPage(t, v)
	file := filepath.Join(t.TempDir(), "report.html")
	if err := os.WriteFile(file, []byte(page), 0o644); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(browser, 2*time.Minute)
	t.Cleanup(cancel)
	tab := pageTab{t, ctx}
	tab.resize(1280, 800)
	tab.do(chromedp.Navigate("file://" + file))
	return tab
}

func (tab pageTab) do(action chromedp.Action[chromedp.Void]) {
	tab.Helper()
	if err := chromedp.Do(tab.ctx, action); err != nil {
		tab.Fatal(err)
	}
}

func (tab pageTab) resize(width, height int64) {
	tab.Helper()
	metrics := emulation.SetDeviceMetricsOverrideParams{Width: width, Height: height, DeviceScaleFactor: 1}
	_, err := chromedp.Call(tab.ctx, emulation.SetDeviceMetricsOverride, metrics)
	if err != nil {
		tab.Fatal(err)
	}
}

func (tab pageTab) prefer(scheme string) {
	tab.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	_, err := chromedp.Call(tab.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
	if err != nil {
		tab.Fatal(err)
	}
}

func (tab pageTab) press(keys ...string) {
	tab.Helper()
	tab.do(chromedp.KeyEvent(strings.Join(keys, "")))
}

func (tab pageTab) expect(expression, want string) {
	tab.Helper()
	got, err := chromedp.Run(tab.ctx, chromedp.Evaluate[string]("(async () => String("+expression+"))()", chromedp.EvalAwaitPromise))
	if err != nil || got != want {
		tab.Fatalf("%s is %q, %v; want %q", expression, got, err, want)
	}
}

func TestHTMLInBrowser(t *testing.T) {
	browser := startBrowser(t)
	log := trial.Log{Message: "wrong answer", Diff: "@@ -1 +1 @@\n-old\n+new\n", Output: "thinking"}
	small := pageView(log, "ppp", "fff", "pfp")
	small.Report.Tasks[2].Tags = []string{"parser"}
	drift := gate.NewDecision()
	drift.Suite, drift.GitCommit = "shop", "0123456789abcdef"
	drift.Add(gate.Finding{Verdict: gate.Drifted, TaskID: "gone", Message: "was removed"})
	for name, c := range map[string]struct {
		view  View
		check func(pageTab)
	}{
		"search and filter": {small, checkSearchAndFilter},
		"keyboard":          {small, checkKeyboard},
		"themes":            {small, checkThemes},
		"large":             {largePageView(), checkLargePage},
		"control":           {pairedView(gate.Stale, schema.Sample{Detail: "also wrong"}), checkControl},
		"report": {View{Report: small.Report}, func(tab pageTab) {
			tab.expect(shownTasks, "task-00001,task-00002,task-00000")
			tab.expect(plotTitles, "Cost,Latency")
		}},
		"drift": {View{Decision: drift, Trend: small.Trend, RunID: "run-7"}, func(tab pageTab) {
			tab.expect(texts("header dd"), "shop|0123456789ab|run-7")
			tab.expect(`document.querySelector(".findings").innerText.trim()`, "gone: was removed")
			tab.expect(plotTitles, "Trend")
		}},
	} {
		t.Run(name, func(t *testing.T) { c.check(openPage(browser, t, c.view)) })
	}
	t.Run("hostile text", func(t *testing.T) { checkHostileText(browser, t) })
}

func checkSearchAndFilter(tab pageTab) {
	tab.expect(plotTitles, "Trend,Cost,Latency")
	tab.expect(shownTasks, "task-00001,task-00000,task-00002")
	tab.press(toSearch, "WRONG parser")
	tab.expect(shownTasks, "task-00002")
	tab.press("x")
	tab.expect(`byId("count").textContent`, "No task matches.")
	tab.press(strings.Repeat(kb.Backspace, len("WRONG parserx")), kb.Tab, kb.Tab, kb.Enter)
	tab.expect(shownTasks, "task-00001")
	tab.press(kb.Tab, kb.Enter)
	tab.expect(shownTasks, "task-00000,task-00002")
	tab.press(kb.Tab, kb.ArrowDown, kb.ArrowDown) // sort by pass rate
	tab.expect(shownTasks, "task-00002,task-00000")
}

func checkKeyboard(tab pageTab) {
	tab.press(kb.Tab, kb.Tab, kb.Tab, kb.Enter) // the finding's button
	tab.expect(shownTrial, "task-00001, trial 1")
	tab.press(kb.Escape, toSearch, strings.Repeat(kb.Tab, 6))
	tab.expect(focusedCell, "Trials of task-00001, trial 0: failed")
	tab.press(kb.Tab, kb.ArrowRight, kb.ArrowDown)
	tab.expect(focusedCell, "Trials of task-00002, trial 1: failed")
	tab.press(kb.Enter)
	tab.expect(shownTrial, "task-00002, trial 1")
	tab.expect(`[...document.querySelectorAll("dialog pre")].map(e => e.textContent)`, "wrong answer,@@ -1 +1 @@\n-old\n+new\n,thinking")
	tab.press(kb.ArrowRight, kb.ArrowRight)
	tab.expect(shownTrial, "task-00002, trial 2")
	tab.press(kb.Escape)
	tab.expect(shownTrial, "none")
	tab.expect(focusedCell, "Trials of task-00002, trial 1: failed")
}

func checkControl(tab pageTab) {
	tab.expect(`[...byId("rows").querySelectorAll(".pill, .number")].slice(0, 4).map(e => e.textContent)`,
		"stale,10/10,0/3,0/2")
	tab.expect(`byId("rows").querySelector("[data-control]").title`, "trial 1 (a rerun): failed; the control failed")
	tab.press(kb.Tab, kb.Tab, kb.Tab, kb.Enter) // the finding's button
	tab.expect(`[...document.querySelectorAll("#trial-body .side, dialog pre")].map(e => e.textContent)`,
		`The change,new,The control: the base's agent,also wrong,<b>old</b>\x1b also wrong`)
}

func checkThemes(tab pageTab) {
	const light, dark = "rgb(245, 246, 248)", "rgb(15, 18, 22)"
	for _, c := range [][2]string{{"light", light}, {"dark", dark}} {
		tab.prefer(c[0])
		tab.expect(background, c[1])
	}
	tab.press(kb.Tab, kb.Tab, kb.Enter)
	tab.expect(background, light)
	tab.press(kb.Enter)
	tab.expect(background, dark)
}

func checkLargePage(tab pageTab) {
	loaded, err := chromedp.Run(tab.ctx, chromedp.Evaluate[float64](`performance.now()`))
	if err != nil {
		tab.Fatal(err)
	}
	tab.Logf("loaded in %.0f ms", loaded)
	tab.expect(`document.querySelectorAll("*").length < 15000`, "true")
	tab.expect(`byId("next").click() ?? byId("count").textContent`, "51–100 of 10000")
	tab.press(toSearch, "09998")
	tab.expect(shownTasks, "task-09998")
	tab.press(strings.Repeat(kb.Tab, 5), kb.Enter)
	tab.expect(`byId("trial-body").textContent.includes("did not fit")`, "true")
}

func checkHostileText(browser context.Context, t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	hostile := fmt.Sprintf(`"'></title></pre></script><script>window.ran=1</script><img src=%s onerror="window.ran=1"><!--<script>`, server.URL)
	tab := openPage(browser, t, pageViewOf(hostile))
	tab.press(kb.Tab, kb.Tab, kb.Tab, kb.Enter)
	tab.expect(shownTasks, hostile)
	tab.expect(`document.querySelector(".findings code").textContent`, hostile)
	tab.expect(`[...document.querySelectorAll("pre")].map(e => e.textContent).join("")`, strings.Repeat(hostile, 4))
	tab.expect(`[window.ran, document.images.length, document.scripts.length, performance.getEntriesByType("resource").length]`, ",0,2,0")

	// The policy is a second defence, for markup or script that did get in.
	tab.expect(fmt.Sprintf(`await fetch(%q, {mode: "no-cors"}).then(() => "sent", () => "refused")`, server.URL), "refused")
	tab.expect(fmt.Sprintf(`await new Promise(done => Object.assign(new Image(), {onerror: done, src: %q})).then(e => e.type)`, server.URL), "error")
	tab.expect(`await (async () => document.body.innerHTML = "<b>")().catch(e => e.name)`, "TypeError")
	if n := requests.Load(); n > 0 {
		t.Errorf("the page made %d requests; want none", n)
	}
}
