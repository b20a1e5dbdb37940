// Shards measures how close a sharded gate comes to the ideal time. Its agents
// only sleep, so that one machine can stand in for many.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
)

// The latencies are synthetic: log-normal, with values that are plausible for
// a coding agent and fitted to no data.
const (
	medianMinutes = 4
	taskSigma     = 1.0  // between tasks
	trialSigma    = 0.35 // between the trials of a task
	limitMinutes  = 60

	trials, baselineTrials = 3, 10
	target                 = 1.25
)

const suiteFile = `import "list"
suite: "shards"
candidates: sleeper: {run: ". \"$EVALGATE_ROOT/agent/sleep.sh\"", files: ["agent"]}
tasks: {for i in list.Range(0, %d, 1) {"t\(i)": {
	goal: "Sleep."
	expected: files: done: "yes\n"
	verifiers: [{kind: "file_equals", path: "done"}]
}}}
`

type bench struct {
	evalgate, dir       string
	tasks, shards, jobs int
	minute              time.Duration
	seed                uint64
}

func main() {
	var b bench
	flag.StringVar(&b.evalgate, "evalgate", "evalgate", "the binary to measure")
	flag.IntVar(&b.tasks, "tasks", 120, "tasks in the suite")
	flag.IntVar(&b.shards, "shards", 8, "shards")
	flag.IntVar(&b.jobs, "jobs", 2, "trials at once in each shard")
	flag.DurationVar(&b.minute, "minute", 250*time.Millisecond, "how long an agent's minute lasts")
	flag.Uint64Var(&b.seed, "seed", 1, "the seed of the latencies")
	flag.Parse()
	if err := b.run(os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "shards:", err)
		os.Exit(1)
	}
}

func (b bench) run(out io.Writer) (err error) {
	if b.dir, err = os.MkdirTemp("", "shards"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	suite := fmt.Appendf(nil, suiteFile, b.tasks)
	if err := errors.Join(os.Mkdir(filepath.Join(b.dir, "agent"), 0o755), os.WriteFile(filepath.Join(b.dir, "evalgate.cue"), suite, 0o644)); err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(b.seed, 0))
	medians := make([]float64, b.tasks)
	for i := range medians {
		medians[i] = medianMinutes * math.Exp(taskSigma*rng.NormFloat64())
	}
	if _, err := b.writeAgent(rng, medians, baselineTrials); err != nil {
		return err
	}
	if _, err := b.sharded(0, "baseline", "update", "--jobs=16"); err != nil {
		return err
	}
	// The gate's trials are drawn anew, so the baseline only estimates them.
	sleeps, err := b.writeAgent(rng, medians, trials)
	if err != nil {
		return err
	}
	start := time.Now()
	times, err := b.sharded(5, "gate", "--jobs="+strconv.Itoa(b.jobs))
	if err != nil {
		return err
	}
	return b.report(out, sleeps, times, time.Since(start))
}

func (b bench) report(out io.Writer, sleeps, times []time.Duration, wall time.Duration) error {
	var total time.Duration
	for _, s := range sleeps {
		total += s
	}
	slices.Sort(sleeps)
	longest := sleeps[len(sleeps)-1]
	ideal := max(total/time.Duration(b.shards*b.jobs), longest)
	ratio := wall.Seconds() / ideal.Seconds()
	fmt.Fprintf(out, "%d trials: median %.2f s, longest %.1f s, %.1f s in all\n", len(sleeps), sleeps[len(sleeps)/2].Seconds(), longest.Seconds(), total.Seconds())
	fmt.Fprintf(out, "%d shards: %.1f to %.1f s\n", b.shards, slices.Min(times).Seconds(), slices.Max(times).Seconds())
	fmt.Fprintf(out, "with the merge %.1f s, ideal %.1f s, ratio %.2f\n", wall.Seconds(), ideal.Seconds(), ratio)
	if ratio > target {
		return fmt.Errorf("the ratio is over the target of %v", target)
	}
	return nil
}

// writeAgent draws n latencies for each task, and writes an agent that sleeps for them.
func (b bench) writeAgent(rng *rand.Rand, medians []float64, n int) (sleeps []time.Duration, err error) {
	var script strings.Builder
	script.WriteString("case $EVALGATE_TASK_ID in\n")
	for i, median := range medians {
		fmt.Fprintf(&script, "t%d) set --", i)
		for range n {
			sleep := time.Duration(min(median*math.Exp(trialSigma*rng.NormFloat64()), limitMinutes) * float64(b.minute))
			sleeps = append(sleeps, sleep)
			fmt.Fprintf(&script, " %.3f", sleep.Seconds())
		}
		script.WriteString(" ;;\n")
	}
	script.WriteString("esac\nshift $((EVALGATE_TRIAL % $#))\necho yes >done\nexec sleep $1\n")
	return sleeps, os.WriteFile(filepath.Join(b.dir, "agent", "sleep.sh"), []byte(script.String()), 0o644)
}

// sharded runs all shards of a command at once, each of which must exit with
// code, and merges them. It returns each shard's time.
func (b bench) sharded(code int, args ...string) ([]time.Duration, error) {
	var group errgroup.Group
	times, files := make([]time.Duration, b.shards), make([]string, b.shards)
	for i := range b.shards {
		files[i] = filepath.Join(b.dir, fmt.Sprintf("shard-%d.json", i+1))
		group.Go(func() error {
			start := time.Now()
			printed, err := b.exec(code, slices.Concat(args, []string{fmt.Sprintf("--shard=%d/%d", i+1, b.shards)})...)
			times[i] = time.Since(start)
			return errors.Join(err, os.WriteFile(files[i], printed, 0o644))
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	printed, err := b.exec(0, append([]string{"merge"}, files...)...)
	if err != nil {
		return nil, err
	}
	var merged struct {
		Trials int `json:"trials_run"`
	}
	if err := json.Unmarshal(printed, &merged); err != nil || merged.Trials < b.tasks*trials {
		return nil, errors.Join(err, fmt.Errorf("the merge holds only %d trials", merged.Trials))
	}
	return times, nil
}

func (b bench) exec(code int, args ...string) ([]byte, error) {
	var stderr bytes.Buffer
	cmd := exec.Command(b.evalgate, append(args, "--format=json", "-C", b.dir)...)
	cmd.Stderr = &stderr
	printed, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != code {
		return nil, errors.Join(fmt.Errorf("evalgate %v did not exit %d: %s", args, code, &stderr), err)
	}
	return printed, nil
}
