package main

import (
	"encoding/json"
	"fmt"
	"os"
	"time"
)

func (b *bench) watch() {
	for _, n := range []int{b.small, b.standard} {
		first, save := b.watchSuite(b.folders(n))
		b.took(fmt.Sprintf("`watch`, %s tasks, to the first verdict", count(n)), first)
		b.took(fmt.Sprintf("`watch`, %s tasks, from saving one to the verdict", count(n)), save)
	}
}

// watchSuite times a watch's first verdict, and those that follow edits of one task.
func (b *bench) watchSuite(dir string) (first, save usage) {
	cmd := b.call(dir, "watch", "--format=json", jobs)
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	start := time.Now()
	if b.check(err); b.err == nil {
		b.check(cmd.Start())
	}
	if b.err != nil {
		return first, save
	}
	stuck := time.AfterFunc(2*time.Minute, func() { _ = cmd.Process.Kill() }) // which ends its events with an error
	defer stuck.Stop()
	events := json.NewDecoder(stdout)
	b.awaitVerdict(events)
	first.wall = time.Since(start)
	edits := 0
	save = repeat(3*b.repeats, func() usage {
		edits++
		start := time.Now()
		b.write(fmt.Sprintf(taskFile, -edits), dir, "tasks", taskID(0), "task.cue")
		b.awaitVerdict(events)
		return usage{wall: time.Since(start)}
	})
	b.check(cmd.Process.Signal(os.Interrupt))
	b.check(cmd.Wait())
	return first, save
}

func (b *bench) awaitVerdict(events *json.Decoder) {
	for b.err == nil {
		var e struct{ Event, Error string }
		switch err := events.Decode(&e); {
		case err != nil:
			b.check(fmt.Errorf("watch gave no verdict: %w", err))
		case e.Event == "error":
			b.check(fmt.Errorf("watch: %s", e.Error))
		case e.Event == "verdict":
			return
		}
	}
}
