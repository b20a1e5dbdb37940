// Package triage boils a run's failures down for a person or a model. A digest
// may be shown to whatever edits the agent, so it holds nothing of a task's
// expected or hidden files, and nothing at all of a held-out task.
package triage

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"evalgate/internal/conceal"
	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// DefaultBytes is the size of a digest unless another is asked for, and MinBytes the least.
const (
	DefaultBytes = 8000
	MinBytes     = 500
)

// A group is the failures that share a cause.
type group struct {
	cause   string
	trials  int
	tasks   []pointer
	example trial.Record
}

// A pointer is one task's trials in a group.
type pointer struct {
	id     string
	trials []string
}

// heading names the group and, in about room bytes, the tasks that it hit most.
func (g *group) heading(rank, room int) string {
	slices.SortStableFunc(g.tasks, func(a, b pointer) int { return len(b.trials) - len(a.trials) })
	out := fmt.Sprintf("\n%d. %s: %s\n", rank, text.Count(g.trials, "trial"), text.Line(g.cause))
	for i, p := range g.tasks {
		line := fmt.Sprintf("   in %s (trials %s)\n", text.Line(p.id), text.Some(p.trials))
		if i > 0 && len(out)+len(line) > room {
			return out + fmt.Sprintf("   and in %d more\n", len(g.tasks)-i)
		}
		out += line
	}
	return out
}

// Write returns the digest of a report's trials of these tasks, in at most limit
// bytes. records may be nil. A task that has changed since the run is left out.
func Write(report *schema.Report, records trial.Records, tasks []*schema.Task, limit int) (string, error) {
	byID := map[string]*schema.Task{}
	byCause := map[string]*group{}
	failed, all, changed := 0, 0, 0
	for _, task := range tasks {
		result := report.Task(task.ID)
		if result == nil {
			continue
		} else if result.Digest != task.Digest {
			changed++
			continue
		}
		byID[task.ID] = task
		all += len(result.Attempts())
		failed += sortInto(byCause, task, result.Attempts())
	}
	groups := slices.SortedFunc(maps.Values(byCause), func(a, b *group) int {
		return cmp.Or(b.trials-a.trials, len(b.tasks)-len(a.tasks), cmp.Compare(a.cause, b.cause))
	})
	if err := addLogs(groups, records); err != nil {
		return "", err
	}
	head := fmt.Sprintf("%d of %s on %s did not pass, from %s. See one with: evalgate show --task ID --trial N\n",
		failed, text.Count(all, "trial"), text.Count(len(byID), "task"), text.Count(len(groups), "cause"))
	if changed > 0 {
		head += fmt.Sprintf("Left out: %s that changed since the run.\n", text.Count(changed, "task"))
	}
	return fit(head, groups, byID, limit), nil
}

// sortInto adds a task's failures to their groups, and counts them.
func sortInto(groups map[string]*group, task *schema.Task, attempts []schema.Sample) (failed int) {
	numbers := map[*group][]string{}
	for _, s := range attempts {
		if s.Passed {
			continue
		}
		why := cause(task, s)
		if groups[why] == nil {
			groups[why] = &group{cause: why, example: trial.Record{TaskID: task.ID, Sample: s}}
		}
		g := groups[why]
		g.trials, failed, numbers[g] = g.trials+1, failed+1, append(numbers[g], fmt.Sprint(s.Index))
	}
	for g, trials := range numbers {
		g.tasks = append(g.tasks, pointer{task.ID, trials})
	}
	return failed
}

func addLogs(groups []*group, records trial.Records) error {
	if records == nil {
		return nil
	}
	byTask := map[string][]*group{}
	for _, g := range groups {
		byTask[g.example.TaskID] = append(byTask[g.example.TaskID], g)
	}
	return records(func(r trial.Record) {
		for _, g := range byTask[r.TaskID] {
			if g.example.Sample.Index == r.Sample.Index {
				g.example.Log = r.Log
			}
		}
	})
}

// fit writes the groups in rank order, with examples as long as their share of the room allows.
func fit(head string, groups []*group, tasks map[string]*schema.Task, limit int) string {
	const closing, leastPerGroup = 60, 600
	out := head
	for i, g := range groups {
		left := limit - closing - len(out)
		room := min(max(left/(len(groups)-i), leastPerGroup), left)
		section := g.heading(i+1, room/2)
		if len(section) > left {
			return out + fmt.Sprintf("\nand %s left out for room\n", text.Count(len(groups)-i, "cause"))
		}
		out += section + example(tasks[g.example.TaskID], g.example, room-len(section))
	}
	return out
}

// example shows what the candidate was asked and what it did, in at most room bytes.
func example(task *schema.Task, r trial.Record, room int) string {
	hide := conceal.For(task)
	parts := [][2]string{{"goal", task.Goal}, {"its edits", hide(r.Diff)}, {"its output", hide(r.Output)}}
	if strings.TrimSpace(r.Answer) != strings.TrimSpace(r.Output) {
		parts = append(parts, [2]string{"its answer", hide(r.Answer)})
	}
	parts = append(parts, [2]string{"its tool calls", hide(r.ToolCalls)})
	for size := room / 2; size >= 40; size = size * 2 / 3 {
		out := fmt.Sprintf("   example: %s, trial %d\n", text.Line(r.TaskID), r.Sample.Index)
		for _, part := range parts {
			if strings.TrimSpace(part[1]) != "" {
				out += "   " + part[0] + ":\n" + text.Indent(text.Block(text.Clip(part[1], size)), "   | ")
			}
		}
		if len(out) <= room {
			return out
		}
	}
	return ""
}
