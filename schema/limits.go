package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"evalgate/internal/text"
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

// MaxTasks is the most tasks that a suite may hold.
const MaxTasks = 100_000

// CheckLimitsApply rejects limits on tasks and tags that none of the reports
// has, since they would guard nothing. Loading does that for a suite with tasks.
func (s *Suite) CheckLimitsApply(reports ...*Report) error {
	if len(s.Tasks) > 0 {
		return nil
	}
	var ids, tags []string
	for _, r := range reports {
		for _, t := range r.Tasks {
			ids, tags = append(ids, t.TaskID), append(tags, t.Tags...)
		}
	}
	return s.CheckLimitsOn(ids, tags)
}

// CheckLimitsOn rejects limits on any but these tasks and tags.
func (s *Suite) CheckLimitsOn(ids, tags []string) error {
	return errors.Join(checkKnown("task", s.Gate.Tasks, ids), checkKnown("tag", s.Gate.Tags, tags))
}

func checkKnown(kind string, limits map[string]TaskLimits, known []string) error {
	slices.Sort(known)
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if _, found := slices.BinarySearch(known, name); !found {
			return fmt.Errorf("%s: gate.%ss: the report has no %s %q%s", SuiteFile, kind, kind, name, text.Suggest(name, known))
		}
	}
	return nil
}
