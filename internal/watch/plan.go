package watch

import (
	"evalgate/gate"
	"evalgate/schema"
)

// eachOwn is a plan that leaves each task to one of its own, and has no rounds.
type eachOwn map[string]gate.Plan

func (e eachOwn) Planned(id string) int { return e[id].Planned(id) }

func (e eachOwn) More(id string, attempts []schema.Sample) gate.Batch {
	return e[id].More(id, attempts)
}

func (eachOwn) Round(*schema.Report) map[string]gate.Batch { return nil }

func (e eachOwn) File(result *schema.TaskResult, attempts []schema.Sample) {
	e[result.TaskID].File(result, attempts)
}
