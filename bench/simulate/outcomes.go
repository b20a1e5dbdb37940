package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"

	"evalgate/gate"
	"evalgate/internal/text"
)

// A system is one agent's recorded results, task by task.
type system struct {
	name    string
	tallies []gate.Tally
	a, b    float64 // the beta prior of its rates, once fitted
}

const (
	totalsHeader = "system,task,passes,trials"
	trialsHeader = "system,task,trial,passed"
)

// readOutcomes returns the systems of a CSV file, in order of first appearance.
func readOutcomes(path string) ([]*system, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if data, err = text.Decode(data); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	rows, err := csv.NewReader(bytes.NewReader(data)).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(rows) < 2 || len(rows[0]) != 4 || !slices.Contains([]string{totalsHeader, trialsHeader}, strings.Join(rows[0], ",")) {
		return nil, fmt.Errorf("%s: want the header %q or %q, and at least one row", path, totalsHeader, trialsHeader)
	}
	var systems []*system
	byName, position := map[string]*system{}, map[[2]string]int{}
	for i, row := range rows[1:] {
		t, err := parseRow(row, rows[0][3] == "passed")
		if err != nil {
			return nil, fmt.Errorf("%s: row %d: %w", path, i+2, err)
		}
		s := byName[row[0]]
		if s == nil {
			s = &system{name: row[0]}
			systems, byName[s.name] = append(systems, s), s
		}
		key := [2]string{row[0], row[1]}
		if _, known := position[key]; !known {
			position[key], s.tallies = len(s.tallies), append(s.tallies, gate.Tally{})
		}
		s.tallies[position[key]].Passes += t.Passes
		s.tallies[position[key]].Trials += t.Trials
	}
	return systems, nil
}

func parseRow(row []string, oneTrial bool) (gate.Tally, error) {
	if oneTrial {
		passed, err := strconv.ParseBool(row[3])
		if err != nil {
			return gate.Tally{}, fmt.Errorf("passed is %q; want 0 or 1", row[3])
		}
		if passed {
			return gate.Tally{Passes: 1, Trials: 1}, nil
		}
		return gate.Tally{Trials: 1}, nil
	}
	passes, passesErr := strconv.Atoi(row[2])
	trials, trialsErr := strconv.Atoi(row[3])
	if passesErr != nil || trialsErr != nil || passes < 0 || passes > trials || trials == 0 {
		return gate.Tally{}, fmt.Errorf("%q passes in %q trials; want whole numbers, 1 trial or more, and no more passes than trials", row[2], row[3])
	}
	return gate.Tally{Passes: passes, Trials: trials}, nil
}

func (s *system) passRate() (rate float64) {
	for _, t := range s.tallies {
		rate += float64(t.Passes) / float64(t.Trials)
	}
	return rate / float64(len(s.tallies))
}

// fit sets the prior by maximum beta-binomial likelihood. A bounded grid keeps
// it finite for a system with no spread, or with nothing between 0 and 1.
func (s *system) fit() {
	const low, high, step = 0.02, 50, 1.04
	counts := map[gate.Tally]float64{}
	var distinct []gate.Tally
	for _, t := range s.tallies {
		if counts[t]++; counts[t] == 1 {
			distinct = append(distinct, t)
		}
	}
	best := math.Inf(-1)
	for a := low; a < high; a *= step {
		for b := low; b < high; b *= step {
			likelihood := -float64(len(s.tallies)) * mathext.Lbeta(a, b)
			for _, t := range distinct {
				likelihood += counts[t] * mathext.Lbeta(a+float64(t.Passes), b+float64(t.Trials-t.Passes))
			}
			if likelihood > best {
				best, s.a, s.b = likelihood, a, b
			}
		}
	}
}

// A population is the systems that suites are drawn from.
type population []*system

// minPassRate leaves out systems that pass too little for anyone to gate.
const minPassRate = 0.3

func newPopulation(systems []*system) (p population) {
	for _, s := range systems {
		if s.passRate() >= minPassRate {
			s.fit()
			p = append(p, s)
		}
	}
	return p
}

// tasks returns the size of the largest suite that every system has.
func (p population) tasks() int {
	return len(slices.MinFunc(p, func(a, b *system) int { return len(a.tallies) - len(b.tallies) }).tallies)
}

// draw returns the true rates of some of one system's tasks, from their posteriors.
func (p population) draw(random *rand.Rand, tasks int) []float64 {
	s := p[random.IntN(len(p))]
	rates := make([]float64, tasks)
	for i, task := range random.Perm(len(s.tallies))[:tasks] {
		t := s.tallies[task]
		rates[i] = distuv.Beta{Alpha: s.a + float64(t.Passes), Beta: s.b + float64(t.Trials-t.Passes), Src: random}.Rand()
	}
	return rates
}
