package render

import (
	"slices"

	"evalgate/gate"
)

// The statuses of a task with no baseline.
const (
	pageUnjudged gate.Status = "unjudged"
	pageFailing  gate.Status = "failing"
	pageMixed    gate.Status = "mixed"
	pagePassing  gate.Status = "passing"
)

// A shownStatus explains a status: in a few words beside a task, and in full under the verdict.
type shownStatus struct {
	Name    gate.Status `json:"name"`
	Brief   string      `json:"brief"`
	Meaning string      `json:"meaning"`
}

// shownStatuses has every status, in the order in which every format lists them.
var shownStatuses = []shownStatus{
	{gate.Regressed, "proven worse",
		"Proven worse than the control (the base's agent) or, with none, than the baseline. It blocks."},
	{gate.Stale, "the base fell too",
		"The change and the base's agent are both proven worse than the baseline, so the baseline is out of date."},
	{gate.Undecided, "too few trials to tell", "Errors or a budget left too few trials to decide. It blocks."},
	{gate.Suspect, "looks worse, not proven", "Looks worse, but that is not proven. It blocks only with block_suspect."},
	{lower, "lower, not tested alone", "Did worse than in the baseline. Only the suite as a whole is tested."},
	{higher, "higher, not tested alone", "Did better than in the baseline. Only the suite as a whole is tested."},
	{level, "level, not tested alone", "Did as it did in the baseline. Only the suite as a whole is tested."},
	{gate.Unguarded, "a fall cannot be proven", "Its baseline rate is too low for any fall to be provable."},
	{gate.Improved, "looks better", "Looks better than in the baseline."},
	{gate.Held, "no clear change", "No clear fall or rise. That is no proof that the rate is the same."},
	{quarantined, "cannot block", "Set aside by the suite. Whatever its trials show, it has no say in the verdict."},
	{pageUnjudged, "no trial was judged", "No trial passed or failed: they erred, or did not run."},
	{pageFailing, "no trial passed", "Every judged trial failed."},
	{pageMixed, "some trials passed", "Some trials passed and some failed."},
	{pagePassing, "every trial passed", "Every judged trial passed."},
}

// statusesOf explains the statuses that the tasks have.
func statusesOf(tasks []*pageTask) []shownStatus {
	return slices.DeleteFunc(slices.Clone(shownStatuses), func(s shownStatus) bool {
		return !slices.ContainsFunc(tasks, func(t *pageTask) bool { return t.Status == s.Name })
	})
}

// statusRank is a status's place in shownStatuses.
func statusRank(status gate.Status) int {
	return slices.IndexFunc(shownStatuses, func(s shownStatus) bool { return s.Name == status })
}

// plainStatus is the status of a task that has no baseline.
func plainStatus(tally gate.Tally) gate.Status {
	switch {
	case tally.Trials == 0:
		return pageUnjudged
	case tally.Passes == 0:
		return pageFailing
	case tally.Passes == tally.Trials:
		return pagePassing
	}
	return pageMixed
}
