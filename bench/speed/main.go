// Speed builds evalgate, generates suites, and prints a Markdown table of how
// long each command takes on them, beside its target. Ratios compare things
// that were measured in the same run. A missed target is a row, not an error.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A benchCase measures one group of figures.
type benchCase struct {
	name    string
	measure func(*bench)
}

var cases = []benchCase{
	{"version", (*bench).version},
	{"gate", (*bench).smallGate},
	{"run", (*bench).standardRun},
	{"scale", (*bench).scale},
	{"vet", (*bench).vet},
	{"reports", (*bench).reports},
	{"import", (*bench).imports},
	{"files", (*bench).manyFiles},
	{"sleep", (*bench).sleepingAgents},
	{"unequal", (*bench).unequalAgents},
	{"prepare", (*bench).prepare},
	{"services", (*bench).services},
	{"datasets", (*bench).dataSets},
	{"pull", (*bench).pullRequest},
	{"harness", (*bench).harness},
	{"from-commit", (*bench).fromCommit},
	{"shared-commit", (*bench).sharedCommit},
	{"large-file", (*bench).largeFile},
	{"commands", (*bench).otherCommands},
	{"watch", (*bench).watch},
}

// sizes are the amounts of work.
type sizes struct {
	small, medium, standard, large int // tasks
	sleepers, unequal              int // tasks that sleep
	served                         int // tasks with a service
	files, commits                 int
	bytes                          int64 // of a large file
	further                        int   // trials after a task's first
	sleep                          time.Duration
	repeats                        int // of the figures that take seconds; quicker ones get more
}

var fullSize = sizes{
	small: 5, medium: 500, standard: 1000, large: 10_000, sleepers: 256, unequal: 32, sleep: 10 * time.Second,
	served: 100, files: 10_000, commits: 100, bytes: 200 * megabyte, further: 20, repeats: 3,
}

// A bench keeps a case's first error and then measures no more of it, so that
// cases read as plain lists of steps.
type bench struct {
	sizes
	evalgate           string // an executable
	promptfoo, inspect string // executables, or ""
	dir                string // holds all that is generated
	out                io.Writer
	err                error

	suites map[string]bool  // those written, by folder
	runs   map[string]usage // what run took, by suite
}

func main() {
	b := &bench{sizes: fullSize, out: os.Stdout}
	picked := flag.String("cases", strings.Join(caseNames(), ","), "the cases to measure")
	flag.StringVar(&b.promptfoo, "promptfoo", "", "a promptfoo executable to compare with; needs Linux, unshare, and node on PATH")
	flag.StringVar(&b.inspect, "inspect", "", "an inspect executable to compare with; needs Linux and unshare")
	flag.StringVar(&b.evalgate, "evalgate", "", "measure this executable, and build none")
	flag.Parse()
	if err := b.run(strings.Split(*picked, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "speed:", err)
		os.Exit(1)
	}
}

func caseNames() []string {
	var names []string
	for _, c := range cases {
		names = append(names, c.name)
	}
	return names
}

func (b *bench) run(picked []string) (err error) {
	for _, name := range picked {
		if !slices.Contains(caseNames(), name) {
			return fmt.Errorf("no case %q; choose from %s", name, strings.Join(caseNames(), ", "))
		}
	}
	if b.dir, err = os.MkdirTemp("", "evalgate-speed-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)
	b.suites, b.runs = map[string]bool{}, map[string]usage{}
	if b.evalgate == "" {
		b.evalgate = filepath.Join(b.dir, "evalgate")
		b.time(exec.Command("go", "build", "-o", b.evalgate, "evalgate/cmd/evalgate"))
	}
	for _, program := range []*string{&b.evalgate, &b.promptfoo, &b.inspect} {
		if *program != "" {
			*program = b.locate(*program)
		}
	}
	b.header()
	if b.err != nil {
		return b.err
	}
	for _, c := range cases {
		if slices.Contains(picked, c.name) {
			err = errors.Join(err, b.measure(c))
		}
	}
	return err
}

// measure runs one case, whose failure leaves the others to run.
func (b *bench) measure(c benchCase) error {
	b.err = nil
	c.measure(b)
	if b.err != nil {
		return fmt.Errorf("case %s: %w", c.name, b.err)
	}
	return nil
}

// locate returns an executable's absolute path, since commands start in other folders.
func (b *bench) locate(program string) string {
	name, err := exec.LookPath(program)
	b.check(err)
	name, err = filepath.Abs(name)
	b.check(err)
	return name
}

func (b *bench) check(err error) {
	if b.err == nil {
		b.err = err
	}
}
