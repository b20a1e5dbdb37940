package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// runSuite times run on n tasks, every trial of which must pass.
func (b *bench) runSuite(dir string, n int) usage {
	u := b.once(dir, "run", jobs)
	b.expectPassed(n * trials)
	return u
}

// floor times xargs starting the candidate's command n times, two at once.
func (b *bench) floor(n int) usage {
	dir, err := os.MkdirTemp(b.dir, "floor-")
	b.check(err)
	b.write(answer(0), dir, "a.txt")
	cmd := command(dir, "xargs", "-P2", "-n1", "sh", "-c", `cp a.txt "answer-$0.txt"`)
	cmd.Stdin = strings.NewReader(strings.Join(lines(n, strconv.Itoa), "\n"))
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"} // as a trial's: cp loads the locale
	return b.time(cmd)
}

func (b *bench) standardRun() {
	n, dir := b.standard, b.folders(b.standard)
	floor, run := alternate(b.repeats, func() usage { return b.floor(n * trials) }, func() usage { return b.runSuite(dir, n) })
	b.runs[dir] = run
	label := fmt.Sprintf("`run`, %s tasks", count(n))
	b.took(fmt.Sprintf("The floor: `xargs -P2`, %s commands", count(n*trials)), floor)
	b.took(label, run)
	b.atMost(label+", against the floor", run, floor, 1.5)
	b.peakUnder(label+", peak memory", run, 100)
	b.againstRivals("run", n, 1, run, 5)
}

func (b *bench) smallGate() {
	dir := b.folders(b.small)
	b.once(dir, "baseline", "update", jobs)
	gate := b.typical(3*b.repeats, dir, "gate", jobs)
	b.took(fmt.Sprintf("`gate`, %d tasks", b.small), gate)
	b.againstRivals("gate", b.small, b.repeats, gate, 20)
	b.check(os.RemoveAll(filepath.Join(dir, "baselines")))
}

func (b *bench) scale() {
	for _, l := range b.layouts() {
		standard, measured := b.runs[l.suite(b.standard)]
		if !measured {
			standard = b.runSuite(l.suite(b.standard), b.standard)
		}
		large := b.runSuite(l.suite(b.large), b.large)
		label := fmt.Sprintf("`run`, %s tasks %s", count(b.large), l.name)
		b.atMost(fmt.Sprintf("%s, each task against %s", label, count(b.standard)), large.per(b.large), standard.per(b.standard), 1.3)
		b.peakUnder(label+", peak memory", large, 500)
	}
}

func (b *bench) sleepingAgents() {
	dir := filepath.Join(b.dir, "sleepers")
	b.write(suiteFile+fmt.Sprintf("candidates: sleep: run: \"sleep %v; cp a.txt answer.txt\"\n", b.sleep.Seconds()), dir, "evalgate.cue")
	for i := range b.sleepers {
		b.writeTask(dir, i)
	}
	run := b.once(dir, "run", "--candidate=sleep", "--trials=1", fmt.Sprint("--jobs=", b.sleepers))
	b.expectPassed(b.sleepers)
	b.atMost(fmt.Sprintf("%d agents at once that sleep %s, against the ideal", b.sleepers, duration(b.sleep)), run, usage{wall: b.sleep}, 1.1)
}

// unequalAgents gates tasks of which a few take long. Those come last by name.
func (b *bench) unequalAgents() {
	n, atOnce := b.unequal, max(1, b.unequal/4)
	dir := filepath.Join(b.dir, "unequal")
	b.write(`suite: "unequal", candidates: sleep: run: "sleep $(cat b.txt); cp a.txt answer.txt"`, dir, "evalgate.cue")
	lengths := map[string]time.Duration{}
	for i := range n {
		lengths[taskID(i)] = b.sleep / 2 * time.Duration((i+1)*(i+1)) / time.Duration(n*n)
		b.write(fmt.Sprintf("%f", lengths[taskID(i)].Seconds()), b.writeTask(dir, i), "buggy", "b.txt")
	}
	b.once(dir, "baseline", "update", fmt.Sprint("--jobs=", b.sleepers))
	gate := b.once(dir, "gate", "--format=json", fmt.Sprint("--jobs=", atOnce))
	var slept time.Duration
	tasks := printed[decision](b).Tasks
	b.require(len(tasks) == n, "%d tasks", n)
	for _, task := range tasks {
		slept += lengths[task.ID] * time.Duration(task.Current.Trials)
	}
	ideal := usage{wall: max(slept/time.Duration(atOnce), lengths[taskID(n-1)])}
	label := fmt.Sprintf("`gate`, %d tasks that sleep for unequal times, %d at once", n, atOnce)
	b.atMost(label+", against the ideal", gate, ideal, 1.15)
}

func (b *bench) version() {
	b.tookUnder("`version`", b.typical(7*b.repeats, b.dir, "version"), 30*time.Millisecond)
}
