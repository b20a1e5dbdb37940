package gate

import (
	"slices"

	"evalgate/schema"
)

// Restrict makes the gate judge only the tasks with these ids. Drift is still that of
// the whole suite, and each task keeps its share of the false-alarm rate, so its test
// is the same in a part. It must be called before any trial.
func (g *Gate) Restrict(ids []string) {
	g.part = ids
	kept := make(map[string]*guard, len(ids))
	for _, id := range ids {
		if guard := g.byID[id]; guard != nil {
			kept[id] = guard
		}
	}
	g.outside = slices.DeleteFunc(slices.Clone(g.guards), func(t *guard) bool { return kept[t.ID] != nil })
	g.guards = slices.DeleteFunc(g.guards, func(t *guard) bool { return kept[t.ID] == nil })
	g.byID = kept
	g.collapseAt, g.blind = 0, false
	g.watchCollapse()
}

// cut reports whether Restrict left out a task that counts in the scope's figures.
func (g *Gate) cut(s scope) bool {
	return s.taskID == "" && slices.ContainsFunc(g.outside, func(t *guard) bool {
		return t.quarantine == "" && (s.tag == "" || slices.Contains(t.Tags, s.tag))
	})
}

// limitsFigures reports whether any of the scope's limits is on its tasks together.
func (s scope) limitsFigures() bool {
	onEach := schema.Limits{MustPass: s.MustPass, BlockSuspect: s.BlockSuspect}
	return s.Limits != onEach
}
