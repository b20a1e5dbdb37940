package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"evalgate/gate"
)

func simulate(t *testing.T, csv, only string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "outcomes.csv")
	if err := os.WriteFile(path, []byte(csv), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	b := &bench{out: &out, seed: 1, suites: 20, alarmSizes: []int{5}}
	err := b.run([]string{path}, strings.Split(only, ","))
	return out.String(), err
}

func TestEveryTableIsPrintedAndRepeatable(t *testing.T) {
	csv := totalsHeader + "\n"
	for task, passes := range []int{5, 5, 4, 2, 0} {
		csv += fmt.Sprintf("good,t%d,%d,5\nweak,t%[1]d,0,5\n", task, passes)
	}
	out, err := simulate(t, csv, "power,alarms,quiet,passk")
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"1 systems, 20 suites", "| Control, 5 | None, 5 |", "Fixed k, plain baseline | 10 |",
		"False alarms", "| 5 | 0.57 |", "| good | 0.640 |",
	} {
		if !strings.Contains(out, want) {
			t.Errorf("the output lacks %q:\n%s", want, out)
		}
	}
	if !strings.Contains(out, "or more falls to 0: caught | 100.0% | 100.0% |") {
		t.Errorf("a collapse was not always caught:\n%s", out)
	}
	if again, _ := simulate(t, csv, "power"); !strings.HasPrefix(out, again) {
		t.Errorf("the same seed gave\n%s\nand then\n%s", out, again)
	}
}

func TestPassAllFromSingleTrials(t *testing.T) {
	csv := "\ufeff" + trialsHeader + "\r\ns,a,0,1\r\ns,b,0,1\r\ns,a,1,1\r\ns,b,1,0\r\ns,a,2,1\r\ns,b,2,1\r\n"
	out, err := simulate(t, csv, "passk")
	if want := "| s | 0.833 | 0.667 | 0.500 | too few trials |"; err != nil || !strings.Contains(out, want) {
		t.Errorf("got %q, %v; want %q", out, err, want)
	}
}

func TestBadInput(t *testing.T) {
	for csv, want := range map[string]string{
		"":                           "want the header",
		"a,b\n1,2\n":                 "want the header",
		totalsHeader + "\ns,t,6,5":   "row 2",
		trialsHeader + "\ns,t,0,yes": "want 0 or 1",
		totalsHeader + "\ns,t,0,5":   "no system passes",
	} {
		if _, err := simulate(t, csv, "power"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: error %v; want %q", csv, err, want)
		}
	}
}

func TestFitRecoversThePrior(t *testing.T) {
	random, s := rand.New(rand.NewPCG(1, 1)), &system{}
	for range 5000 {
		rate := distuv.Beta{Alpha: 0.6, Beta: 0.4, Src: random}.Rand()
		s.tallies = append(s.tallies, gate.Tally{Passes: int(distuv.Binomial{N: 5, P: rate, Src: random}.Rand()), Trials: 5})
	}
	if s.fit(); math.Abs(s.a-0.6) > 0.06 || math.Abs(s.b-0.4) > 0.04 {
		t.Errorf("fitted Beta(%.3f, %.3f); want Beta(0.6, 0.4)", s.a, s.b)
	}
}

func TestComparatorBlocksAtItsLevel(t *testing.T) {
	// Against 10/10, 0/3 has p = 1/286, 0/4 has 1/1001 and 1/4 has 11/1001.
	b := (&fixedTest{level: 0.002}).boundsFor(gate.Tally{Passes: 10, Trials: 10})
	if b[3] != 0 || b[4] != 1 {
		t.Errorf("the fewest passes that do not block are %d of 3 and %d of 4; want 0 and 1", b[3], b[4])
	}
}
