package watchui

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"evalgate/gate"
	"evalgate/internal/watch"
)

func replay(events ...watch.Event) Watch {
	return func(_ context.Context, _ <-chan watch.Command, emit func(watch.Event)) (spent, err error) {
		for _, e := range events {
			emit(e)
		}
		return nil, nil
	}
}

func TestPlainSaysEachThingOnce(t *testing.T) {
	verdict, change := regression(1), watch.Event{Kind: watch.Changed, Cause: "changed: \x1b[2J"}
	verdict.Findings, verdict.Notices = []gate.Finding{{Verdict: gate.Drifted, TaskID: "new", Message: "added", Remedy: "accept it"}}, []string{"no sandbox"}
	broken := watch.Event{Kind: watch.Broken, Error: "a.cue:1:2: oops", State: verdict.State}
	var out strings.Builder
	_, err := Plain(t.Context(), &out, replay(change, watch.Event{Kind: watch.Progress, State: verdict.State},
		watch.Event{Kind: watch.TaskDone, Task: &verdict.Rows[1]}, verdict, verdict, broken, broken, verdict))
	want := `== changed: \x1b[2J
日本語: regressed 0/3, was 3/3, baseline 3/3: wrong answer
drift: task "new": added
  next: accept it
note: no sandbox
REGRESSION: 1 regressed, 1 held against baseline v1.0.0; spent 9 trials, cost 1.5
error: the suite does not load; still watching
  | a.cue:1:2: oops
and as before: 1 finding
REGRESSION: 1 regressed, 1 held against baseline v1.0.0; spent 9 trials, cost 1.5
`
	if err != nil || out.String() != want {
		t.Errorf("got %v and:\n%s\nwant:\n%s", err, &out, want)
	}
}

func TestJSONIsOneInertLineAnEvent(t *testing.T) {
	e := regression(1)
	e.Cause = "##[error]\nx"
	var out strings.Builder
	if _, err := JSON(t.Context(), &out, replay(watch.Event{Kind: watch.Progress}, e)); err != nil {
		t.Fatal(err)
	}
	var got watch.Event
	err := json.Unmarshal([]byte(out.String()), &got)
	if err != nil || got.Cause != e.Cause || strings.Count(out.String(), "\n") != 1 || strings.Contains(out.String(), "##[") {
		t.Errorf("got %v from %s", err, &out)
	}
}

func TestOutputThatFailsEndsTheWatch(t *testing.T) {
	r, w := io.Pipe()
	_ = r.Close()
	_, err := Plain(t.Context(), w, func(ctx context.Context, _ <-chan watch.Command, emit func(watch.Event)) (spent, err error) {
		emit(regression(1))
		<-ctx.Done()
		return nil, nil
	})
	if !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, want the pipe's error", err)
	}
}

// A stuckScreen takes no message until it is freed.
type stuckScreen struct {
	freed, quit chan struct{}
	closed      bool
}

func (s *stuckScreen) Send(tea.Msg) { <-s.freed }
func (s *stuckScreen) Quit()        { close(s.quit) }

func (s *stuckScreen) Run() (tea.Model, error) {
	<-s.quit
	s.closed = true
	return nil, nil
}

func TestStuckScreenDoesNotHoldTheWatchUpAndIsClosedOnPanic(t *testing.T) {
	s := &stuckScreen{freed: make(chan struct{}), quit: make(chan struct{})}
	defer func() {
		if cause := recover(); cause != "fault" || !s.closed {
			t.Errorf("recovered %v, screen closed = %t", cause, s.closed)
		}
	}()
	_, _, _ = drive(t.Context(), s, nil, func(_ context.Context, _ <-chan watch.Command, emit func(watch.Event)) (spent, err error) {
		for range 1000 {
			emit(regression(1))
		}
		close(s.freed)
		panic("fault")
	})
}
