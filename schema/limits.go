package schema

import (
	"cmp"
	"fmt"
)

// MaxTrials is the most trials that one run may plan, over all of its tasks.
const MaxTrials = 1_000_000

// CheckTrials refuses to plan more than MaxTrials for tasks. trials, unless it
// is 0, stands in for the suite's and the tasks' own numbers.
func (s *Suite) CheckTrials(tasks []*Task, trials int) error {
	total := 0
	for _, t := range tasks {
		total += cmp.Or(trials, max(s.Planned(t), s.BaselineTrials))
	}
	if total <= MaxTrials {
		return nil
	}
	setting := "--trials"
	if trials == 0 {
		setting = "trials and baseline_trials"
	}
	return fmt.Errorf("%d tasks would take %d trials, more than the limit of %d for one run; lower %s, or split the suite", len(tasks), total, MaxTrials, setting)
}
