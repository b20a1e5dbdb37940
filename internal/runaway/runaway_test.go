package runaway

import (
	"strings"
	"testing"
	"time"
)

var limit = usage{time: 10 * time.Second, heap: 1 << 30, stack: 1 << 20}

func TestCharge(t *testing.T) {
	for _, c := range []struct {
		name  string
		steps []usage
		want  string
	}{
		{"at the limits", []usage{limit}, ""},
		{"time adds up", []usage{{time: limit.time}, {time: 1}}, "takes longer than the limit of 10s"},
		{"memory", []usage{{heap: limit.heap + 1}}, "takes more memory than the limit of 1.0 GiB"},
		{"memory that was freed", []usage{{heap: limit.heap}, {heap: -limit.heap}, {heap: limit.heap}}, ""},
		{"stack", []usage{{stack: limit.stack + 1}}, "nests deeper than the limit of 1.0 MiB"},
	} {
		w := &watchdog{limit: limit, awake: true} // so that no patrol starts
		w.watch("ended.cue")()
		w.watch("older.cue")
		var err error
		for _, step := range c.steps {
			err = w.charge(step)
		}
		if (err == nil) != (c.want == "") || err != nil && !strings.HasPrefix(err.Error(), "older.cue: evaluating its CUE "+c.want) {
			t.Errorf("%s: got %v; want %q of older.cue", c.name, err, c.want)
		}
	}
}

func TestBlame(t *testing.T) {
	for want, olderEnds := range map[string]bool{"newer.cue": true, "older.cue": false} {
		w := &watchdog{limit: limit, awake: true}
		done := w.watch("older.cue")
		w.watch("newer.cue")
		err := w.charge(usage{heap: limit.heap + 1})
		if olderEnds {
			done()
		}
		for i := 0; i < maxStrikes && err == nil; i++ {
			err = w.charge(usage{})
		}
		if err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v; want %s to be blamed", err, want)
		}
	}
}

func TestHandlersRunLatestFirst(t *testing.T) {
	var spent usage
	w := &watchdog{limit: limit, measure: func() usage {
		spent.heap += limit.heap
		return spent
	}}
	calls := make(chan string, 3)
	w.onOverrun(func(error) { calls <- "first" })
	w.onOverrun(func(error) { calls <- "removed" })()
	w.onOverrun(func(error) { calls <- "last" })
	defer w.watch("task.cue")()
	if got := <-calls + " " + <-calls; got != "last first" {
		t.Errorf("the handlers ran as %q; want last first", got)
	}
}
