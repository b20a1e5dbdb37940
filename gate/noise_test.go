package gate

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestMeasureNoise(t *testing.T) {
	for _, c := range []struct {
		name          string
		first, second []script
		limit         float64
		verdict       Verdict
		flaky, needed int
		message       string
	}{
		{"steady", []script{"FFF", "PPP"}, []script{"FFF", "PPP"}, 0.05, Pass, 0, 0, "0.0 points, within the limit of 5."},
		{"flaky and level", []script{"PFP"}, []script{"FPP"}, 0.05, Pass, 10, 0, "within"},
		{"at the limit", []script{"FFF", "PPP"}, []script{"PPP"}, 0.1, Pass, 1, 0, "within"},
		// Two tasks at 5/6 give a variance of 2*2*(1/6)/100 at one trial, and 1.96^2 times that is 10.2 * 0.05^2.
		{"sampling", []script{"PPP"}, []script{"PFP", "PPF", "PPP"}, 0.05, Inconclusive, 2, 11, "about 11 trials a task"},
		{"a limit of 0", []script{"PPP"}, []script{"PFP", "PPF", "PPP"}, 0, Inconclusive, 2, 6, "Sampling explains"},
		{"a real fall", []script{"PPP"}, []script{"PFF"}, 0.05, Regression, 10, 0, "does not explain"},
		{"a real rise", []script{"PFF"}, []script{"PPP"}, 0.05, Regression, 10, 0, "does not explain"},
		{"errors", []script{"PPP"}, []script{"PEE", "PPP"}, 0.05, Inconclusive, 0, 0, "only 9 of 10 tasks"},
		{"nothing but errors", []script{"EEE"}, []script{"EEE"}, 0.05, Inconclusive, 0, 0, "only 0 of 10 tasks"},
	} {
		t.Run(c.name, func(t *testing.T) {
			tasks := newTasks(10, 3)
			n := MeasureNoise(stored(tasks, c.first...), stored(tasks, c.second...), c.limit)
			Wording.Noise(n, Command{})
			if n.Verdict != c.verdict || len(n.Flaky) != c.flaky || n.TrialsNeeded != c.needed || !strings.Contains(n.Message, c.message) {
				t.Errorf("got %+v; want %s, %d flaky, %d trials needed and %q", n, c.verdict, c.flaky, c.needed, c.message)
			}
			if _, err := json.Marshal(n); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestNoiseOfARunCutShort(t *testing.T) {
	tasks := newTasks(2, 3)
	cut := stored(tasks, "PPP")
	cut.Incomplete = "out of time"
	if n := MeasureNoise(stored(tasks, "PPP"), cut, 0.05); n.Verdict != Inconclusive {
		t.Errorf("got %+v; want inconclusive", n)
	}
}
