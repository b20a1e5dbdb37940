package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"evalgate/internal/reportfile"
	"evalgate/internal/slowtest"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// Each trial prints something that no other trial does, so a trial that was
// run twice shows in the journal.
const killSuite = `suite: "kill"
candidates: mine: run: "od -An -N8 -tx1 /dev/urandom; [ $EVALGATE_TASK_ID$EVALGATE_TRIAL = a3 ] || touch done"
tasks: [string]: {goal: "Finish.", verifiers: [{kind: "file_equals", path: "done", content: ""}]}
tasks: {a: {}, b: {}}
`

// killTrials is what a baseline of killSuite takes: a is topped up.
const killTrials = 30

type project struct {
	t          *testing.T
	root, temp string
}

func newProject(t *testing.T) project {
	p := project{t, t.TempDir(), t.TempDir()}
	if err := os.WriteFile(filepath.Join(p.root, schema.SuiteFile), []byte(killSuite), 0o644); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p project) command(args ...string) *exec.Cmd {
	cmd := exec.Command("evalgate", args...)
	cmd.Dir, cmd.Env = p.root, append(os.Environ(), "TMPDIR="+p.temp)
	return cmd
}

func (p project) succeed(args ...string) {
	if out, err := p.command(args...).CombinedOutput(); err != nil {
		p.t.Errorf("evalgate %s: %v\n%s", strings.Join(args, " "), err, out)
	}
}

func (p project) glob(pattern string) []string {
	names, _ := filepath.Glob(filepath.Join(p.root, pattern))
	return names
}

// journal returns the whole lines of every run's journal.
func (p project) journal() (lines []byte) {
	for _, name := range p.glob(".evalgate/runs/*/trials.jsonl") {
		data, _ := os.ReadFile(name)
		lines = append(lines, data[:bytes.LastIndexByte(data, '\n')+1]...)
	}
	return lines
}

// interrupt starts an update, and signals it a while after so many trials.
func (p project) interrupt(signal syscall.Signal, trials int, delay time.Duration) error {
	cmd := p.command("baseline", "update", "--jobs", "2")
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	for len(ended) == 0 && bytes.Count(p.journal(), []byte("\n")) < trials {
		time.Sleep(200 * time.Microsecond)
	}
	time.Sleep(delay)
	_ = cmd.Process.Signal(signal) // it may have ended
	return <-ended
}

// checkResumes checks that what was interrupted ends in one whole baseline, with no trial paid for twice.
func (p project) checkResumes() {
	before := p.journal()
	if len(p.glob("baselines/mine/*.json")) == 0 {
		p.succeed("baseline", "update", "--resume")
	}
	after := p.journal()
	if n := bytes.Count(after, []byte("\n")); !bytes.HasPrefix(after, before) || n != killTrials {
		p.t.Errorf("the journal went from\n%s\nto %d trials\n%s\nwant the same trials and %d in all", before, n, after, killTrials)
	}
	report, err := reportfile.Read(filepath.Join(p.root, "baselines/mine/v1.0.0.json"))
	if err != nil {
		p.t.Fatal(err)
	}
	for line := range bytes.Lines(after) {
		var r trial.Record
		if err := json.Unmarshal(line, &r); err != nil {
			p.t.Fatal(err)
		}
		if s := report.Task(r.TaskID).Samples[r.Sample.Index]; s.Passed != r.Sample.Passed || s.LatencyMS != r.Sample.LatencyMS {
			p.t.Errorf("the baseline has %+v for the journal's %s", s, line)
		}
	}
}

func TestKillAtRandomPointsLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	for i := range 50 {
		trials, delay := random.IntN(killTrials+1), time.Duration(random.IntN(4000))*time.Microsecond
		if i%4 == 0 {
			trials = killTrials // around the writing of the baseline
		}
		t.Run(fmt.Sprintf("%v after %d trials", delay, trials), func(t *testing.T) {
			if i >= 5 {
				slowtest.Mark(t)
			}
			t.Parallel()
			p := newProject(t)
			_ = p.interrupt(syscall.SIGKILL, trials, delay)
			p.checkResumes()
		})
	}
}

func TestInterruptIsInconclusiveAndResumes(t *testing.T) {
	p := newProject(t)
	suite := filepath.Join(p.root, schema.SuiteFile)
	write := func(content string) {
		if err := os.WriteFile(suite, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	// Trial 5 of a waits for as long as the file "hold" is there.
	waiting := strings.Replace(killSuite, `run: "`, `run: "while [ $EVALGATE_TRIAL = 5 ] && [ -e $EVALGATE_ROOT/flags/hold ]; do sleep 1; done; `, 1) + `read: ["flags"]` + "\n"
	write(waiting)
	hold := filepath.Join(p.root, "flags", "hold")
	if err := os.MkdirAll(hold, 0o755); err != nil {
		t.Fatal(err)
	}
	if exit, ok := errors.AsType[*exec.ExitError](p.interrupt(syscall.SIGINT, 7, 0)); !ok || exit.ExitCode() != 5 {
		t.Fatalf("after Ctrl-C: %v, want exit status 5", exit)
	}
	for change, want := range map[string]string{`tasks: b: timeout: "1m"`: "the tasks have changed", `candidates: mine: meta: model: "x"`: "the candidate has changed"} {
		write(waiting + change)
		if out, _ := p.command("baseline", "update", "--resume").CombinedOutput(); !strings.Contains(string(out), want) {
			t.Errorf("--resume after %s printed %q, want %q", change, out, want)
		}
	}
	write(waiting)
	if err := os.Remove(hold); err != nil {
		t.Fatal(err)
	}
	p.checkResumes()
}

func TestFoldersOfKilledRunsAreSwept(t *testing.T) {
	p := newProject(t)
	_ = p.interrupt(syscall.SIGKILL, 1, 0)
	p.succeed("run")
	if left, _ := os.ReadDir(p.temp); len(left) > 0 {
		t.Errorf("TMPDIR still holds %v", left)
	}
}

func TestRunsAtOnceKeepApart(t *testing.T) {
	p := newProject(t)
	var runs sync.WaitGroup
	for range 4 {
		runs.Go(func() { p.succeed("run", "--trials", "5") })
	}
	runs.Wait()
	reports := p.glob(".evalgate/runs/*/report.json")
	if n := bytes.Count(p.journal(), []byte("\n")); len(reports) != 4 || n != 40 {
		t.Fatalf("%d reports of %d trials, want 4 of 40", len(reports), n)
	}
	for _, name := range reports {
		if r, err := reportfile.Read(name); err != nil || *r.PassAt1 != 0.9 {
			t.Errorf("%s: %+v, %v; want pass@1 of 0.9", name, r, err)
		}
	}
}
