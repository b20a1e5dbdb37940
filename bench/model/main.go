// Model gates edits to examples/qa-model with a real model behind it, and prints
// Markdown tables of how each gate ended. A wrong verdict is a row, not an error.
// Run it from the repository's root. It downloads nothing.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"evalgate/gate"
	"evalgate/schema"
)

// The server's temperatures.
const (
	usual = "0.7"
	hot   = "1.5"
)

// A group is edits of one kind, which are summed up together.
type group struct {
	name  string
	edits []edit
}

type bench struct {
	server server
	repo   repo
	trials int // a task, to measure an edit that was blocked
	out    io.Writer
}

// A result is how the gate ended for an edit.
type result struct {
	edit     edit
	decision gate.Decision
	wall     time.Duration
}

func main() {
	b := &bench{out: os.Stdout}
	flag.StringVar(&b.server.program, "server", "llama-server", "llama.cpp's server")
	flag.StringVar(&b.server.model, "model", "", "the GGUF file of an instruction-tuned model (required)")
	flag.IntVar(&b.trials, "trials", 30, "trials a task with which to measure each edit that is blocked")
	flag.StringVar(&b.repo.dir, "keep", "", "make the git repository in this new folder, and keep it with its runs")
	flag.Parse()
	if err := b.run(); err != nil {
		fmt.Fprintln(os.Stderr, "model:", err)
		os.Exit(1)
	}
}

func (b *bench) run() error {
	if b.server.model == "" {
		return errors.New("name a GGUF file with -model; examples/qa-model/README.md says how to make one")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	temp, err := os.MkdirTemp("", "evalgate-model-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	if err := b.setUp(ctx, temp); err != nil {
		return err
	}
	var results []result
	err = b.server.during(ctx, usual, func() (err error) {
		results, err = b.gateEdits(ctx)
		return err
	})
	if err != nil {
		return err
	}
	err = b.server.during(ctx, hot, func() error {
		_, err := b.gateGroup(ctx, group{"Temperature " + hot, codeEdits[:1]})
		return err
	})
	if err != nil {
		return err
	}
	return b.server.during(ctx, usual, func() error { return b.measureBlocked(ctx, results) })
}

// setUp builds evalgate and makes the repository.
func (b *bench) setUp(ctx context.Context, temp string) (err error) {
	b.server.address, err = freeAddress()
	if err != nil {
		return err
	}
	if b.repo.dir == "" {
		b.repo.dir = filepath.Join(temp, "repo")
	}
	if err := b.repo.create(ctx, filepath.Join("examples", "qa-model"), b.server.address); err != nil {
		return err
	}
	b.repo.evalgate = filepath.Join(temp, "evalgate")
	return run(exec.CommandContext(ctx, "go", "build", "-o", b.repo.evalgate, "evalgate/cmd/evalgate"))
}

// gateEdits records the baseline, and gates every edit against it.
func (b *bench) gateEdits(ctx context.Context) ([]result, error) {
	start := time.Now()
	baseline, err := b.repo.record(ctx)
	if err != nil {
		return nil, err
	}
	printBaseline(b.out, baseline, time.Since(start))
	printGateHeader(b.out)
	var all []result
	for _, g := range []group{{"Code", codeEdits}, {"Prompt", promptEdits}, {"Harmful", []edit{harmfulEdit}}} {
		results, err := b.gateGroup(ctx, g)
		if err != nil {
			return nil, err
		}
		all = append(all, results...)
	}
	return all, nil
}

func (b *bench) gateGroup(ctx context.Context, g group) ([]result, error) {
	var results []result
	for _, e := range g.edits {
		if err := b.repo.propose(ctx, e); err != nil {
			return nil, err
		}
		r := result{edit: e}
		start := time.Now()
		if err := b.repo.ask(ctx, &r.decision, "gate", "--base", "main"); err != nil {
			return nil, err
		}
		r.wall = time.Since(start)
		if r.decision.Report == nil {
			return nil, fmt.Errorf("edit %q: the gate made no trial: %+v", e.name, r.decision.Findings)
		}
		printGate(b.out, g.name, r)
		results = append(results, r)
	}
	if len(results) > 1 {
		printMeans(b.out, g.name, results)
	}
	return results, nil
}

// measureBlocked shows, on fresh trials of main and of each edit that did not pass, whether its fall is real.
func (b *bench) measureBlocked(ctx context.Context, results []result) error {
	if err := b.repo.git(ctx, "checkout", "main"); err != nil {
		return err
	}
	base, err := b.measure(ctx)
	if err != nil {
		return err
	}
	printFallHeader(b.out)
	for _, r := range results {
		if r.decision.Verdict == gate.Pass {
			continue
		}
		if err := b.repo.propose(ctx, r.edit); err != nil {
			return err
		}
		edited, err := b.measure(ctx)
		if err != nil {
			return err
		}
		printFalls(b.out, r, base, edited)
	}
	return nil
}

func (b *bench) measure(ctx context.Context) (*schema.Report, error) {
	var report schema.Report
	if err := b.repo.ask(ctx, &report, "run", "--trials", strconv.Itoa(b.trials)); err != nil {
		return nil, err
	}
	if report.Incomplete != "" {
		return nil, fmt.Errorf("a measurement was cut short: %s", report.Incomplete)
	}
	return &report, nil
}
