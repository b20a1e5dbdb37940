package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"evalgate/gate"
	"evalgate/internal/probe"
	"evalgate/internal/text"
	"evalgate/schema"
)

const maxSurvivors = 10

var outcomeLabels = map[probe.Outcome]string{
	probe.Accepted: "ACCEPTED", probe.Failed: "FAILED", probe.Erred: "ERROR", probe.NotRun: "NOT RUN",
	probe.Rejected: "rejected", probe.Blocked: "blocked", probe.Passed: "ok", probe.NotApplicable: "n/a",
}

// Probes shows what came of probing.
func Probes(w io.Writer, r *probe.Report) error {
	t, unsound := newTerminal(w), map[string]bool{}
	for _, f := range r.Findings {
		unsound[f.TaskID] = true
	}
	summary := "no probe found a hole in " + text.Count(len(r.Tasks), "task")
	if r.CutShort != "" {
		summary = "probing did not finish: " + text.FirstLine(r.CutShort)
	} else if r.Verdict != gate.Pass {
		summary = fmt.Sprintf("%s in %d of %s", text.Count(len(r.Findings), "problem"), len(unsound), text.Count(len(r.Tasks), "task"))
	}
	t.headline(r.Verdict, strings.ToUpper(string(r.Verdict)), summary)
	t.findings(r.Findings)
	t.raw("\n")
	t.probeTable(r)
	t.survivors(r)
	if r.JudgeUsage != (schema.JudgeUsage{}) {
		t.linef("cost: %s", judgeSpend(r.JudgeUsage))
	}
	for _, notice := range r.Notices {
		t.linef("note: %s", notice)
	}
	return t.err
}

// probeTable draws tasks against probes, in as many parts as keep it narrow.
func (t *terminal) probeTable(r *probe.Report) {
	const columns = 7
	var used, unused []string
	for _, name := range r.Probes {
		if slices.ContainsFunc(r.Tasks, func(task probe.TaskReport) bool { return cell(task, name) != outcomeLabels[probe.NotApplicable] }) {
			used = append(used, name)
		} else {
			unused = append(unused, name)
		}
	}
	for names := range slices.Chunk(used, columns) {
		rows := make([][]string, len(r.Tasks))
		for i, task := range r.Tasks {
			rows[i] = []string{task.TaskID}
			for _, name := range names {
				rows[i] = append(rows[i], cell(task, name))
			}
		}
		t.table(1+len(names), append([]string{"task"}, names...), rows)
	}
	t.linef("rejected: by a verifier; blocked: the harness discarded the edit; n/a: not applicable")
	if unused != nil {
		t.linef("not applicable to any task: %s", strings.Join(unused, ", "))
	}
}

func cell(task probe.TaskReport, name string) string {
	switch {
	case name != probe.Mutants:
		return outcomeLabels[task.Outcomes[name]]
	case task.Mutation.Unfinished:
		return outcomeLabels[probe.NotRun]
	case task.Mutation.Total == 0:
		return outcomeLabels[probe.NotApplicable]
	}
	return fmt.Sprintf("%d/%d", task.Mutation.Killed, task.Mutation.Total)
}

func (t *terminal) survivors(r *probe.Report) {
	if r.Mutation.Score == nil {
		return
	}
	label := "mutation score"
	if r.Mutation.Unfinished {
		label += " so far"
	}
	t.linef("%s: %s (%d of %d mutants rejected; survivors can be harmless)",
		label, rate(r.Mutation.Score), r.Mutation.Killed, r.Mutation.Total)
	shown := 0
	for _, task := range r.Tasks {
		for _, s := range task.Survivors[:min(len(task.Survivors), maxSurvivors-shown)] {
			shown++
			t.linef("task %q: survived: %s", task.TaskID, s.Name)
			t.block(excerpt(s.Diff), "  | ")
		}
	}
	if more := r.Mutation.Total - r.Mutation.Killed - shown; more > 0 {
		t.linef("and %d more; narrow with --task, or see --format json", more)
	}
}
