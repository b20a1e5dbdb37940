package baseref

import (
	"cmp"

	"github.com/Masterminds/semver/v3"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/schema"
)

// noteAccepted records the falls that a new baseline accepts, if it leads up to own, the one that gates.
func (r *review) noteAccepted(added, own *schema.Report) {
	if own == nil || semver.MustParse(added.Baseline.Version).GreaterThan(semver.MustParse(own.Baseline.Version)) {
		return
	}
	for _, t := range added.Tasks {
		if t.Accepted {
			id := cmp.Or(r.renamed[t.TaskID], t.TaskID)
			r.accepted[id] = true
			r.reasons[id] = added.Baseline.AcceptedRegressions
		}
	}
}

// checkAccepted asks for approval of each task that Honour would hold to own.
func (r *review) checkAccepted(own *schema.Report) {
	before, tasks := baseline.Lineage(r.Baseline, gate.SuiteTasks(r.now))
	var rest []string
	together := gate.Facts{} // under the suite's scope, no task is judged alone
	for _, t := range tasks {
		result := r.acceptedResult(own, t)
		if result == nil {
			continue
		}
		was, now := before.Task(t.ID), gate.Count(result.Samples)
		facts := gate.Facts{
			Baseline: gate.Count(was.Samples), Current: now, Version: own.Baseline.Version, Reason: r.reasons[t.ID],
		}
		switch {
		case r.now.Gate.Scope == schema.SuiteScope:
			facts.Tasks = together.Tasks + 1
			facts.Baseline, facts.Current = sum(together.Baseline, facts.Baseline), sum(together.Current, now)
			together = facts
		case result.Rate() < was.Rate():
			r.add(gate.FallAccepted, t.ID, facts)
		case was.MeanScore != nil && result.MeanScore != nil && *result.MeanScore < *was.MeanScore:
			facts.Scores = &gate.Scores{Baseline: *was.MeanScore, Current: *result.MeanScore}
			r.add(gate.FallAccepted, t.ID, facts)
		default:
			rest = append(rest, t.ID)
		}
	}
	if together.Tasks > 0 {
		r.add(gate.FallAccepted, "", together)
	}
	if rest != nil {
		r.add(gate.RestAccepted, "", gate.Facts{Names: rest, Version: own.Baseline.Version})
	}
}

func sum(a, b gate.Tally) gate.Tally {
	return gate.Tally{Passes: a.Passes + b.Passes, Trials: a.Trials + b.Trials}
}

// acceptedResult returns own's results for the task if the change accepts its fall, and otherwise nil.
func (ref *Ref) acceptedResult(own *schema.Report, t gate.Task) *schema.TaskResult {
	if !ref.accepted[t.ID] {
		return nil
	}
	result := own.Task(t.ID)
	if result == nil || result.Digest != t.Digest {
		return nil
	}
	return result
}

// Honour alters what baseline.Compose returned, so that the tasks whose falls the change
// accepts are held to own, its baseline. It is for a change whose Changes were approved.
func (ref *Ref) Honour(composed *schema.Report, tasks []gate.Task, own *schema.Report) {
	for i, t := range tasks {
		if result := ref.acceptedResult(own, t); result != nil {
			tasks[i].Accepted = true
			composed.Tasks[i] = *result
			composed.Tasks[i].Tags = t.Tags
		}
	}
}
