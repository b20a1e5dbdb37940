package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"evalgate/gate"
	"evalgate/schema"
)

func printBaseline(w io.Writer, baseline *schema.Report, wall time.Duration) {
	var rates []string
	for _, task := range baseline.Tasks {
		rates = append(rates, fmt.Sprintf("%.2f", float64(task.Passes)/float64(len(task.Samples))))
	}
	slices.Sort(rates)
	fmt.Fprintf(w, "The baseline took %d trials and %.0f s. The pass rates of its %d tasks: %s.\n\n",
		tally(baseline, "").Trials, wall.Seconds(), len(rates), strings.Join(rates, ", "))
}

func printGateHeader(w io.Writer) {
	fmt.Fprintln(w, "| Kind | Edit | Verdict | Trials | A task | Wall time |\n|---|---|---|--:|--:|--:|")
}

func printGate(w io.Writer, kind string, r result) {
	var codes []string
	for _, f := range r.decision.Findings {
		codes = append(codes, "`"+string(f.Code)+"`")
	}
	slices.Sort(codes)
	verdict := string(r.decision.Verdict)
	if len(codes) > 0 {
		verdict += ": " + strings.Join(slices.Compact(codes), ", ")
	}
	fmt.Fprintf(w, "| %s | %s | %s | %s |\n", kind, r.edit.name, verdict, meanCost(r))
}

func printMeans(w io.Writer, kind string, results []result) {
	passed := 0
	for _, r := range results {
		if r.decision.Verdict == gate.Pass {
			passed++
		}
	}
	fmt.Fprintf(w, "| %s | **Mean** | %d of %d pass | %s |\n", kind, passed, len(results), meanCost(results...))
}

// meanCost returns the cells for a gate's trials, trials a task and wall time.
func meanCost(results ...result) string {
	var trials, tasks, seconds float64
	for _, r := range results {
		trials += float64(r.decision.TrialsRun)
		tasks += float64(len(r.decision.Tasks))
		seconds += r.wall.Seconds()
	}
	gates := float64(len(results))
	return fmt.Sprintf("%.0f | %.1f | %.0f s", trials/gates, trials/tasks, seconds/gates)
}

func printFallHeader(w io.Writer) {
	fmt.Fprintln(w, "\n| Blocked edit | Task | Passes without it | With it |\n|---|---|--:|--:|")
}

// printFalls compares fresh trials of the whole suite, and of each task that the gate named.
func printFalls(w io.Writer, r result, base, edited *schema.Report) {
	ids := []string{""}
	for _, f := range r.decision.Findings {
		if !slices.Contains(ids, f.TaskID) {
			ids = append(ids, f.TaskID)
		}
	}
	for _, id := range ids {
		before := tally(base, id)
		after := tally(edited, id)
		fmt.Fprintf(w, "| %s | %s | %d/%d | %d/%d |\n",
			r.edit.name, cmp.Or(id, "all"), before.Passes, before.Trials, after.Passes, after.Trials)
	}
}

// tally counts the trials of one task or, if id is empty, of all.
func tally(report *schema.Report, id string) gate.Tally {
	var sum gate.Tally
	for _, task := range report.Tasks {
		if id == "" || id == task.TaskID {
			sum.Passes += task.Passes
			sum.Trials += len(task.Samples)
		}
	}
	return sum
}
