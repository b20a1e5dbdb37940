// Package watchui shows a watch: as a live screen, as plain lines or as JSON.
// It decides nothing, and treats all text from tasks and agents as untrusted.
package watchui

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"evalgate/gate"
	"evalgate/internal/render/wording"
	"evalgate/internal/text"
	"evalgate/internal/watch"
)

// statuses lists every status of a row, worst first.
var statuses = []gate.Status{
	watch.Unsound, gate.Regressed, watch.Failed, gate.Undecided, gate.Suspect, watch.Running,
	watch.Queued, gate.Unguarded, gate.Improved, watch.Passed, gate.Held,
}

func pending(r watch.Row) bool { return r.Status == watch.Running || r.Status == watch.Queued }

// verdictWord names the outcome of a state that has nothing left to run.
func verdictWord(s *watch.State) string {
	return strings.ToUpper(cmp.Or(string(s.Verdict), "no baseline"))
}

// counts says how many rows have each status.
func counts(s *watch.State) string {
	n := map[gate.Status]int{}
	for _, r := range s.Rows {
		n[r.Status]++
	}
	var parts []string
	for _, status := range statuses {
		if n[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", n[status], status))
		}
	}
	return cmp.Or(strings.Join(parts, ", "), "no tasks")
}

func spent(s *watch.State) string {
	cost := "unknown"
	if s.CostSpent != nil {
		cost = strconv.FormatFloat(*s.CostSpent, 'g', 6, 64)
	}
	return fmt.Sprintf("spent %s, cost %s", text.Count(s.TrialsSpent, "trial"), cost)
}

// standing sums a state up, after its verdict's word.
func standing(s *watch.State) string {
	against := ""
	if s.BaselineVersion != "" {
		against = " against baseline " + s.BaselineVersion
	}
	return counts(s) + against + "; " + spent(s)
}

// why is the first line of a row's first failure, or "" if it has none.
func why(r watch.Row) string {
	if r.Failure == nil {
		return ""
	}
	if s := r.Failure.Sample; s.Passed {
		return "its lowest score is " + score(s.Score)
	}
	said := strings.TrimSpace(cmp.Or(r.Failure.Sample.Detail, r.Failure.Message))
	return strings.TrimSpace(text.FirstLine(said))
}

func findingLine(f gate.Finding) string { return fmt.Sprintf("%s: %s", f.Verdict, wording.Title(f)) }

// worstFirst returns the rows by status, with those that failed a trial first in each.
func worstFirst(rows []watch.Row) []watch.Row {
	rank := func(r watch.Row) int {
		if r.Failure == nil {
			return 2*slices.Index(statuses, r.Status) + 1
		}
		return 2 * slices.Index(statuses, r.Status)
	}
	return slices.SortedStableFunc(slices.Values(rows), func(a, b watch.Row) int { return rank(a) - rank(b) })
}
