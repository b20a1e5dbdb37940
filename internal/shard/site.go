package shard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"evalgate/gate"
	"evalgate/internal/trial"
	"evalgate/internal/versus"
	"evalgate/schema"
)

// Work is the trials that a command plans, before they are shared out.
type Work struct {
	Tasks    []*schema.Task
	Planned  func(id string) int
	Optional func(*schema.Task) bool // a task that may be left with no trial
	Budget   schema.Budget
	Baseline func() *schema.Report // for the tasks' lengths; it may return nil
	Metadata schema.Metadata       // as far as it is known before the candidate is ready
	// Fingerprint covers the tasks, thresholds, baseline and candidate.
	Fingerprint func() (string, error)
}

// A Share is the part of some work that falls to one site.
type Share struct {
	Tasks  []*schema.Task // in the order to run them
	Budget schema.Budget
	Shard  string         // "" unless it is one shard's, which speaks for no suite and is never finished
	Merged bool           // its trials were made elsewhere
	Logs   []trial.Record // of some of those

	// Stock is how many attempts each task has, in a merge that may make no others.
	Stock map[string]int

	Unfinished *gate.Command // in a merge, what finishes the first shard that was cut short
}

// Checked is what came of a step that makes no trial of the candidate.
type Checked struct {
	Findings   []gate.Finding
	Notices    []string
	JudgeUsage schema.JudgeUsage
}

func (w Work) loads() []Load {
	loads := make([]Load, len(w.Tasks))
	for i, t := range w.Tasks {
		loads[i] = Load{TaskID: t.ID, Trials: w.Planned(t.ID)}
	}
	return loads
}

// Roll finds a harness's tasks, and notes them for the merge.
func (p *Part) Roll(find func(alone bool) (schema.Roll, error)) (roll schema.Roll, err error) {
	p.Enrolled, err = find(false)
	return p.Enrolled, err
}

// Share keeps the shard's own tasks, and its part of the budget.
func (p *Part) Share(w Work) (Share, error) {
	fingerprint, err := w.Fingerprint()
	if err != nil {
		return Share{}, err
	}
	p.Fingerprint, p.Metadata = fingerprint, w.Metadata
	shards := Assign(w.loads(), w.Baseline(), p.Of)
	share := Share{Shard: p.String()}
	own, all := 0, 0
	for _, t := range w.Tasks {
		all += w.Planned(t.ID)
		if shards[t.ID] == p.Index {
			own += w.Planned(t.ID)
			share.Tasks = append(share.Tasks, t)
		}
	}
	share.Tasks = SlowestFirst(share.Tasks, w.Baseline())
	share.Budget = Budget(w.Budget, own, all)
	return share, nil
}

// SlowestFirst orders tasks so that none is left to run alone at the end. Those that
// take under a second keep their order. baseline may be nil.
func SlowestFirst(tasks []*schema.Task, baseline *schema.Report) []*schema.Task {
	length := func(t *schema.Task) int64 { return max(Latency(baseline, t.ID), time.Second.Microseconds()) }
	slower := func(a, b *schema.Task) int { return cmp.Compare(length(b), length(a)) }
	return slices.SortedStableFunc(slices.Values(tasks), slower)
}

// Ready readies the candidate, and notes what the trials are made with.
func (p *Part) Ready(ready func() (schema.Metadata, error)) (m schema.Metadata, err error) {
	p.Metadata, err = ready()
	return p.Metadata, err
}

// Check runs a step and notes what it found.
func (p *Part) Check(step string, run func() Checked) Checked {
	found := run()
	p.Findings[step], p.Notices[step] = found.Findings, found.Notices
	p.JudgeUsage[step] = found.JudgeUsage
	return found
}

// Source makes the shard's trials here.
func (p *Part) Source(here trial.Source) trial.Source { return here }

// Export notes the shard's trials. It marks the report as incomplete even if
// all went well, so that no command takes it for the whole.
func (p *Part) Export(report *schema.Report, stopped error, resume *gate.Command) {
	for i := range report.Tasks {
		p.Attempts[report.Tasks[i].TaskID] = append([]schema.Sample{}, report.Tasks[i].Attempts()...)
	}
	p.Finished = stopped == nil
	if p.Finished {
		report.Incomplete = p.Alone()
		return
	}
	p.Resume = resume
	if _, short := errors.AsType[trial.Short](stopped); !short { // a merge finds that for itself
		p.Stopped = fmt.Sprintf("in shard %v, %v", p.Spec, stopped)
	}
	report.Incomplete += ", and " + p.Alone()
}

// maxPairs bounds the tasks of which a part keeps a failing and a passing trial.
const maxPairs = 200

// Conclude cuts a decision on the shard's trials down to what they can show,
// which is the state of its own tasks, and never a pass. It keeps the logs of the
// trials that findings point at or that are held against each other, so that show finds them after a merge.
func (p *Part) Conclude(d *gate.Decision, logs trial.Records) error {
	foreign := func(id string) bool { return p.Attempts[id] == nil }
	d.Tasks = slices.DeleteFunc(d.Tasks, func(v gate.TaskVerdict) bool { return foreign(v.TaskID) })
	d.Findings = slices.DeleteFunc(d.Findings, func(f gate.Finding) bool { return foreign(f.TaskID) })
	d.Change, d.TagChanges = nil, nil
	d.Scores, d.Behaviour = nil, nil
	if !p.Finished {
		why := cmp.Or(p.Stopped, "errors left tasks short of trials")
		d.Add(gate.Finding{Verdict: gate.Inconclusive, Code: gate.CutShort, Facts: gate.Facts{Reason: why}})
	}
	d.Add(p.alone())
	wants := versus.Wants(d.Report, d)
	paired := versus.Needed(wants[:min(len(wants), maxPairs)], d.Report)
	return logs(func(record trial.Record) {
		if paired(record) || slices.ContainsFunc(d.Findings, func(f gate.Finding) bool {
			return f.TaskID == record.TaskID && f.Trial != nil && *f.Trial == record.Sample.Index
		}) {
			p.Logs = append(p.Logs, record)
		}
	})
}
