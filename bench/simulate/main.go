// Simulate measures the gate's false alarms, power and cost on suites whose
// pass rates are fitted to recorded outcomes, and prints Markdown tables.
//
//	go run ./bench/simulate [-suites N] [-seed N] [-only PART,...] OUTCOMES.csv
//
// The file's columns are system,task,passes,trials or system,task,trial,passed.
// docs/statistics.md describes the method.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"evalgate/internal/text"
)

type bench struct {
	out        io.Writer
	seed       uint64
	suites     int
	alarmSizes []int
	systems    []*system
	population population
}

var parts = map[string]func(*bench){
	"power": (*bench).power, "alarms": (*bench).alarms, "quiet": (*bench).quiet, "passk": (*bench).passAll,
	"evolve": (*bench).evolve, "updates": (*bench).updates, "scores": (*bench).scores,
	"bisect": (*bench).bisect,
}

func main() {
	b := &bench{out: os.Stdout, alarmSizes: []int{5, 100}}
	flag.IntVar(&b.suites, "suites", 3000, "simulated suites a cell")
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the random trials")
	only := flag.String("only", "power,alarms,quiet,passk", "the tables to print")
	flag.Parse()
	if err := b.run(flag.Args(), strings.Split(*only, ",")); err != nil {
		fmt.Fprintln(os.Stderr, "simulate:", err)
		os.Exit(2)
	}
}

func (b *bench) run(args, only []string) (err error) {
	if len(args) != 1 || b.suites < 1 {
		return errors.New("usage: simulate [-suites N] [-seed N] [-only PART,...] OUTCOMES.csv, with 1 suite or more")
	}
	if b.systems, err = readOutcomes(args[0]); err != nil {
		return err
	}
	b.population = newPopulation(b.systems)
	for _, name := range only {
		if parts[name] == nil {
			return fmt.Errorf("-only: no part %q; want one of %q", name, slices.Sorted(maps.Keys(parts)))
		}
		if len(b.population) == 0 && !slices.Contains([]string{"alarms", "passk", "scores", "bisect"}, name) {
			return fmt.Errorf("%s: no system passes at least %s, so there are no rates to draw; use -only alarms,passk", args[0], percent(minPassRate))
		}
	}
	for _, name := range only {
		parts[name](b)
	}
	return nil
}

func (b *bench) table(title string, columns ...string) {
	fmt.Fprintf(b.out, "\n%s\n\n| %s |\n|%s\n", title, strings.Join(columns, " | "), strings.Repeat("--:|", len(columns)))
}

func (b *bench) row(cells ...any) {
	for _, cell := range cells {
		fmt.Fprintf(b.out, "| %s ", text.Line(fmt.Sprint(cell)))
	}
	fmt.Fprintln(b.out, "|")
}
