package watchui

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"evalgate/gate"
	"evalgate/internal/trial"
	"evalgate/internal/watch"
)

func failure(message, diff string) *trial.Record {
	r := new(trial.Record)
	r.Sample.Detail, r.Message, r.Diff = message, message, diff
	return r
}

// regression is a verdict on n tasks that held and, last by id, one that did not.
func regression(n int) watch.Event {
	cost, all := 1.5, &gate.Tally{Passes: 3, Trials: 3}
	s := &watch.State{Suite: "demo", Candidate: "mine", BaselineVersion: "v1.0.0", TrialsSpent: 9, CostSpent: &cost}
	s.Verdict = gate.Regression
	for i := range n {
		s.Rows = append(s.Rows, watch.Row{TaskID: fmt.Sprintf("task-%03d", i), Status: gate.Held, Baseline: all, Current: *all})
	}
	s.Rows = append(s.Rows, watch.Row{
		TaskID: "日本語", Status: gate.Regressed, Baseline: all, Previous: all, Current: gate.Tally{Trials: 3},
		Failure: failure("wrong answer\nsee line 2", "-right\n+wrong\n"),
	})
	return watch.Event{Kind: watch.Decided, Cause: "the candidate changed", State: s}
}

func showing(e watch.Event, width, height int) *model {
	m := newModel(nil, false)
	m.Update(tea.WindowSizeMsg{Width: width, Height: height})
	m.Update(e)
	return m
}

var keyCodes = map[string]rune{
	"enter": tea.KeyEnter, "esc": tea.KeyEscape, "backspace": tea.KeyBackspace, "up": tea.KeyUp,
	"down": tea.KeyDown, "pgup": tea.KeyPgUp, "pgdown": tea.KeyPgDown, "home": tea.KeyHome, "end": tea.KeyEnd,
}

func press(m *model, keys ...string) (cmd tea.Cmd) {
	for _, name := range keys {
		key := tea.KeyPressMsg{Code: keyCodes[name]}
		if key.Code == 0 {
			key.Code, key.Text = []rune(name)[0], name
		}
		_, cmd = m.Update(key)
	}
	return cmd
}

// sees checks that the screen holds each text, or lacks it if it begins with "!".
func sees(t *testing.T, m *model, texts ...string) {
	t.Helper()
	for _, s := range texts {
		if s, absent := strings.CutPrefix(s, "!"); strings.Contains(m.draw(), s) == absent {
			t.Errorf("shows %q = %t:\n%s", s, absent, m.draw())
		}
	}
}

func TestScreen(t *testing.T) {
	want := `REGRESSION  1 regressed, 2 held
spent 9 trials, cost 1.5 · demo: mine against baseline v1.0.0
last run: the candidate changed
  task      status     baseline  was  now    why
> 日本語    regressed  3/3       3/3  0/3 ↓  wrong answer
  task-000  held       3/3            3/3
  task-001  held       3/3            3/3
── 日本語, trial 0 ──────────────────────────────────────────────
wrong answer
see line 2
-right
+wrong

a rerun all  f failures  / filter  p pause  enter details  q quit`
	if got := showing(regression(2), 65, 14).draw(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestNarrowScreenKeepsStatusAndTally(t *testing.T) {
	sees(t, showing(regression(2), 30, 14), "日本語", "regressed  0/3", "q quit", "!baseline", "!was")
}

func TestLongMessageLeavesRoomForTheDiff(t *testing.T) {
	e := regression(50)
	e.Rows[50].Failure = failure("first\n"+strings.Repeat("noise\n", 99)+"last", "+wrong\n")
	m := showing(e, 80, 24)
	sees(t, m, "\nfirst\n", "\nlast\n", "+wrong", "enter shows it all")
	press(m, "enter")
	sees(t, m, "lines 1-21 of 102", "!task-000", "!+wrong")
	press(m, "end", "down")
	sees(t, m, "lines 82-102 of 102", "+wrong")
	press(m, "esc")
	sees(t, m, "task-000")
}

func TestScrollingFollowsTheChosenTask(t *testing.T) {
	m := showing(regression(100), 80, 24)
	sees(t, m, "> 日本語", "of 101", "!task-099")
	press(m, "end", "up")
	sees(t, m, "> task-098", "-101 of 101", "!日本語")
	e := regression(100)
	e.Rows[98].Status = gate.Suspect
	m.Update(e)
	sees(t, m, "> task-098  suspect")
	press(m, "esc")
	sees(t, m, "> 日本語")
}

func TestFilterNarrowsRowsAndTakesEveryLetter(t *testing.T) {
	m := showing(regression(20), 80, 24)
	if press(m, "/", "q") != nil {
		t.Error("q quit while a filter was being typed")
	}
	sees(t, m, "no task matches")
	press(m, "backspace", "H", "e", "l", "d", " ", "0", "1", "7", "enter")
	sees(t, m, "task-017", "/Held 017", "1 regressed, 20 held", "!task-016", "!日本語")
	press(m, "esc")
	sees(t, m, "日本語", "task-000")
	if cmd := press(m, "q"); cmd == nil || cmd() != (tea.QuitMsg{}) {
		t.Error("q did not quit")
	}
}

func TestKeysSendCommandsAndNeverWait(t *testing.T) {
	commands := make(chan watch.Command, 3)
	press(newModel(commands, false), "f", "p", "a", "a")
	for _, want := range []watch.Command{watch.RerunFailures, watch.TogglePause, watch.RerunAll} {
		if got := <-commands; got != want {
			t.Errorf("command %d, want %d", got, want)
		}
	}
}

func TestErrorsDriftAndPauseAreShown(t *testing.T) {
	sees(t, showing(watch.Event{Kind: watch.Broken, Error: "a.cue:1:2: oops", State: &watch.State{}}, 40, 6), "ERROR", "a.cue:1:2: oops")
	e := regression(1)
	e.Kind, e.Paused, e.Drift.Added, e.Notices = watch.Progress, true, []string{"new"}, []string{"no sandbox"}
	sees(t, showing(e, 80, 24), "PAUSED", "p resume", "drift: added new", "note: no sandbox", "!REGRESSION")
}

func TestAnyTextFitsAnyScreenAndStaysText(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "語", "👩‍🔬", "\x1b[2J", "\x1b]0;x\a", "\r", "\n", "\t", "\xff", "\u009b", "\u202e", "some words "}), 0, 30)
	keys := rapid.SliceOfN(rapid.SampledFrom([]string{"/", "0", "enter", "esc", "up", "down", "pgup", "pgdown", "home", "end"}), 0, 8)
	rapid.Check(t, func(t *rapid.T) {
		s, e := strings.Join(pieces.Draw(t, "text"), ""), regression(rapid.IntRange(0, 40).Draw(t, "tasks"))
		e.Kind = rapid.SampledFrom([]string{watch.Decided, watch.Progress, watch.Broken}).Draw(t, "kind")
		e.Suite, e.Cause, e.Error, e.Notices, e.Drift.Added = s, s, s, []string{s}, []string{s}
		e.Findings = []gate.Finding{{Verdict: gate.Unsound, TaskID: s, Message: s, Detail: s, Remedy: s}, {Message: s}}
		e.Rows[0].TaskID, e.Rows[0].Failure = s, failure(s, s)
		m := showing(e, 80, 24)
		press(m, keys.Draw(t, "keys")...)
		m.Update(tea.WindowSizeMsg{Width: rapid.IntRange(1, 120).Draw(t, "width"), Height: rapid.IntRange(1, 40).Draw(t, "height")})
		screen := m.draw()
		lines := strings.Split(screen, "\n")
		if len(lines) != m.height {
			t.Fatalf("%d lines on a screen of %d", len(lines), m.height)
		}
		for _, l := range lines {
			if ansi.StringWidth(l) > m.width || strings.ContainsFunc(l, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
				t.Fatalf("%q is too wide for %d, or holds a control character", l, m.width)
			}
		}
		if m.color = true; ansi.Strip(m.draw()) != screen {
			t.Fatalf("colour changed the text:\n%s\nfrom:\n%s", m.draw(), screen)
		}
	})
}

// The properties are seeded, unless -rapid.seed gives another seed.
func init() { _ = flag.Set("rapid.seed", "1") }
