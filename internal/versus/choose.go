package versus

import (
	"cmp"
	"slices"

	"evalgate/internal/trial"
	"evalgate/schema"
)

// choose picks each wanted task's trials from a report alone. A pair may be left lacking its pass.
func choose(wants []Want, report *schema.Report) (pairs []Pair) {
	for _, want := range wants {
		result := report.Task(want.TaskID)
		if result == nil {
			continue
		}
		judged := slices.DeleteFunc(slices.Clone(result.Attempts()), func(s schema.Sample) bool { return s.Error })
		if len(judged) == 0 {
			continue
		}
		failing := worst(judged, want.Trial)
		if failing.Passed && failing.Score == nil {
			continue
		}
		pairs = append(pairs, Pair{TaskID: want.TaskID, Failing: side(Own, failing), Passing: passing(failing, judged)})
	}
	return pairs
}

// worst returns the named trial or else the worst, and of equals one that the control beside it outdid.
func worst(judged []schema.Sample, named *int) schema.Sample {
	if i := slices.IndexFunc(judged, func(s schema.Sample) bool { return named != nil && s.Index == *named }); i >= 0 {
		return judged[i]
	}
	return slices.MinFunc(judged, func(a, b schema.Sample) int {
		return cmp.Or(cmp.Compare(worth(&a), worth(&b)), cmp.Compare(worth(b.Control), worth(a.Control)))
	})
}

// passing looks beside the failing trial first, since both met the same conditions.
func passing(failing schema.Sample, judged []schema.Sample) Side {
	var controls []schema.Sample
	for _, s := range append([]schema.Sample{failing}, judged...) {
		if s.Control != nil {
			control := *s.Control
			control.Index = s.Index
			controls = append(controls, control)
		}
	}
	if better := outdo(failing, controls); better != nil {
		return side(Control, *better)
	}
	if better := outdo(failing, judged); better != nil {
		return side(Own, *better)
	}
	return Side{}
}

// outdo returns the first of the others that passed and did better than s, or nil.
func outdo(s schema.Sample, others []schema.Sample) *schema.Sample {
	for _, other := range others {
		if other.Passed && worth(&other) > worth(&s) {
			return &other
		}
	}
	return nil
}

// worth orders trials by their scores, with any pass above any failure. s may be nil.
func worth(s *schema.Sample) (w float64) {
	if s != nil && s.Passed {
		w = 2
	}
	if s != nil && s.Score != nil {
		w += *s.Score
	}
	return w
}

// side returns a trial whose detail stands in for its logs.
func side(source Source, s schema.Sample) Side {
	s.Control = nil
	return Side{Source: source, Sample: s, Log: trial.Log{Message: s.Detail}}
}
