package gate

import (
	"math"
	"slices"

	"evalgate/schema"
)

// An Outcome is what became of a prediction.
type Outcome string

// The outcomes.
const (
	Confirmed Outcome = "confirmed"
	Refuted   Outcome = "refuted"
	Open      Outcome = "undecided"
)

// The kinds of prediction.
const (
	Fix  = "fix"
	Risk = "risk"
)

// A Prediction is one claim of a manifest about one task, and its outcome.
type Prediction struct {
	Change   int     `json:"change"` // its place in the manifest, from 0
	Kind     string  `json:"kind"`
	TaskID   string  `json:"task_id"`
	Outcome  Outcome `json:"outcome"`
	Baseline Tally   `json:"baseline"`
	Current  Tally   `json:"current"`
}

// An Accuracy is how well one kind of prediction did. A share of nothing is nil.
type Accuracy struct {
	Predicted  int      `json:"predicted"`
	Confirmed  int      `json:"confirmed"`
	Unforeseen []string `json:"unforeseen"`
	Precision  *float64 `json:"precision"` // confirmed over predicted
	Recall     *float64 `json:"recall"`    // confirmed over confirmed and unforeseen
}

// A Reckoning holds a manifest to its word. It has no bearing on the verdict.
type Reckoning struct {
	Predictions []Prediction `json:"predictions"`
	Fixes       Accuracy     `json:"fixes"`
	Breaks      Accuracy     `json:"breaks"`
}

// Predict makes the gate rerun the tasks that m claims to fix, and judge its
// predictions. The claims share falseAlarmRate: that is the most often that any
// is confirmed for an unchanged agent. It must be called before any trial.
func (g *Gate) Predict(m *schema.Manifest, falseAlarmRate float64) {
	g.manifest, g.gains = m, map[string]*gain{}
	claimed := Claimed(m.Changes...)
	for _, id := range claimed {
		if guard := g.byID[id]; guard != nil {
			g.gains[id] = guard.gainTest(falseAlarmRate / float64(len(claimed)))
		}
	}
}

// Claimed returns the tasks that changes claim to fix, sorted and once each.
func Claimed(changes ...schema.Change) (ids []string) {
	for _, c := range changes {
		ids = append(ids, c.Fixes...)
	}
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// A claim of a fix is rerun up to gainCap trials, and given up once they are
// gainGiveUpOdds times likelier with no gain than with gainFall of the failures left.
const (
	gainCap        = 40
	gainFall       = 0.2
	gainGiveUpOdds = 10
)

// A gain is a task's test in a mirror: it looks for a fall in the rate of failure.
type gain struct{ test }

func (g *guard) gainTest(share float64) *gain {
	last := max(gainCap, g.Planned+minReruns)
	return &gain{test{
		base: g.test.base.mirror(), first: g.Planned, last: last, everyUntil: last,
		cutoff: schedule{g.design, g.Planned, last, share}.calibrate(true),
	}}
}

func (g *gain) odds(seen outcomes) odds { return oddsOfFall(g.base, gainFall).over(seen) }

func unlikely(o odds) bool { return o.log <= -math.Log(gainGiveUpOdds) }

// more returns how many further trials the claim needs, once the task has its planned ones.
func (g *gain) more(seen outcomes) int {
	ends := func(t Tally, o odds) bool { return unlikely(o) || g.blocks(t) || !g.provable(t) }
	if g.proven(seen) || ends(seen.all(), g.odds(seen)) {
		return 0
	}
	return shortestWay(seen.all(), g.odds(seen), ends)
}

func (t Tally) mirror() Tally { return Tally{t.failures(), t.Trials} }

// failures mirrors the attempts' outcomes. Declared errors are failures, or an
// agent could seem fixed by calling its failures errors.
func failures(attempts []schema.Sample) outcomes {
	return observe(attempts, true).mirror()
}

func (o outcomes) mirror() outcomes {
	mirrored := make(outcomes, len(o))
	for i, trial := range o {
		mirrored[i].passed = !trial.passed
	}
	return mirrored
}

// Fixed reports whether the attempts confirm a claim that the task was fixed.
func (g *Gate) Fixed(id string, attempts []schema.Sample) bool {
	gain := g.gains[id]
	return gain != nil && len(evidence(attempts, true)) > 0 && gain.proven(failures(attempts))
}

func (r *reading) reckon() *Reckoning {
	if r.manifest == nil {
		return nil
	}
	byID := make(map[string]*judged, len(r.tasks))
	for _, j := range r.tasks {
		byID[j.ID] = j
	}
	k := &Reckoning{Predictions: []Prediction{}}
	outcomes := map[string]map[string]Outcome{Fix: {}, Risk: {}}
	for i, change := range r.manifest.Changes {
		for n, id := range slices.Concat(change.Fixes, change.AtRisk) {
			p := Prediction{Change: i, Kind: Fix, TaskID: id, Outcome: Open}
			if n >= len(change.Fixes) {
				p.Kind = Risk
			}
			if j := byID[id]; j != nil {
				p.Baseline, p.Current, p.Outcome = j.test.base, Count(j.attempts), r.outcome(p.Kind, j)
			}
			k.Predictions, outcomes[p.Kind][id] = append(k.Predictions, p), p.Outcome
		}
	}
	k.Fixes, k.Breaks = r.score(outcomes[Fix], Improved), r.score(outcomes[Risk], Regressed)
	return k
}

func (r *reading) outcome(kind string, j *judged) Outcome {
	gain := r.gains[j.ID]
	switch {
	case kind == Risk && j.status == Regressed, kind == Fix && r.Fixed(j.ID, j.attempts):
		return Confirmed
	case kind == Risk && (j.status == Held || j.status == Improved):
		return Refuted
	case kind == Fix && (gain.base.Passes == 0 || j.complete() && unlikely(gain.odds(j.seen.mirror()))):
		return Refuted // there was nothing to fix, or a large gain is ruled out
	}
	return Open
}

// score counts predictions against the tasks that came to have the status.
func (r *reading) score(predicted map[string]Outcome, status Status) Accuracy {
	s := Accuracy{Predicted: len(predicted), Unforeseen: []string{}}
	for _, j := range r.tasks {
		if outcome, foreseen := predicted[j.ID]; outcome == Confirmed {
			s.Confirmed++
		} else if !foreseen && j.status == status {
			s.Unforeseen = append(s.Unforeseen, j.ID)
		}
	}
	if s.Predicted > 0 {
		s.Precision = new(float64(s.Confirmed) / float64(s.Predicted))
	}
	if happened := s.Confirmed + len(s.Unforeseen); happened > 0 {
		s.Recall = new(float64(s.Confirmed) / float64(happened))
	}
	return s
}
