package gate

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/stat"

	"evalgate/schema"
)

// Scores are the mean scores of a task or, as means over tasks, of a group.
type Scores struct {
	Baseline float64  `json:"baseline"`
	Current  float64  `json:"current"`
	Control  *float64 `json:"control,omitempty"`
}

// scored reports whether the task's baseline has scores, without which none are tested.
func (g *guard) scored() bool { return g.scores != nil }

// recordedScores returns the trials that a task's scores are held to, or nil if its
// baseline has none. Those past the planned ones followed from results, and would bias a test.
func recordedScores(recorded *schema.TaskResult) (planned outcomes) {
	if _, scored := schema.Scores(recorded.Samples); !scored {
		return nil
	}
	for i := range min(recorded.Planned, len(recorded.Samples)) {
		planned = append(planned, newOutcome(&recorded.Samples[i], nil))
	}
	return planned
}

// recordedBeside sets a task's scores in two baselines side by side, if both have any.
func recordedBeside(was, next *schema.TaskResult) strata {
	before, now := recordedScores(was), recordedScores(next)
	if before == nil || now == nil {
		return nil
	}
	return strata{{before.scores(), now.scores()}}
}

// ScoresLowered reports whether next would hold a task to lower scores than was, or to looser ones.
func ScoresLowered(was, next *schema.TaskResult) bool {
	both := recordedBeside(was, next)
	if both == nil {
		return recordedScores(was) != nil
	}
	return both.fall() > tolerance || slices.Min(both[0].now) < slices.Min(both[0].before)
}

func scoredAmong(tasks []*judged) []*judged {
	return slices.DeleteFunc(slices.Clone(tasks), func(j *judged) bool { return !j.scored() })
}

func (o outcomes) scores() []float64 {
	scores := make([]float64, len(o))
	for i, trial := range o {
		scores[i] = trial.score
	}
	return scores
}

// controls returns the control's halves of the trials that are paired.
func (o outcomes) controls() (controls outcomes) {
	for _, trial := range o {
		if trial.paired {
			controls = append(controls, outcome{passed: trial.controlPassed, score: trial.controlScore})
		}
	}
	return controls
}

func (o outcomes) graded() bool {
	return slices.ContainsFunc(o, func(trial outcome) bool { return trial.graded })
}

// beside sets some trials of each task beside its baseline's. It leaves out a task that has none.
func beside[T interface{ baseScores() outcomes }](tasks []T, trials func(T) outcomes) (all strata) {
	for _, t := range tasks {
		if now := trials(t); len(now) > 0 {
			all = append(all, stratum{t.baseScores().scores(), now.scores()})
		}
	}
	return all
}

func (g *guard) baseScores() outcomes { return g.scores }

// means returns the mean over strata of each side's mean; nil if there are none.
func (all strata) means() *Scores {
	if len(all) == 0 {
		return nil
	}
	var means Scores
	for _, s := range all {
		means.Baseline += stat.Mean(s.before, nil) / float64(len(all))
		means.Current += stat.Mean(s.now, nil) / float64(len(all))
	}
	return &means
}

// fall is how much lower the mean is now.
func (all strata) fall() float64 {
	means := all.means()
	if means == nil {
		return 0
	}
	return means.Baseline - means.Current
}

// lower reports whether scores fell by least or more, with a p-value of at most level.
func (all strata) lower(least, level float64) bool {
	return all.fall() >= least-tolerance && all.pValue() <= level
}

// plannedScores sets the planned trials of the tasks that have scores beside their baselines.
func plannedScores(tasks []*judged) strata {
	return beside(scoredAmong(tasks), func(j *judged) outcomes { return j.seen.upTo(j.Planned) })
}

// allScores is plannedScores for every trial of one task.
func (j *judged) allScores() strata {
	return beside(scoredAmong([]*judged{j}), func(j *judged) outcomes { return j.seen })
}

// meanScores returns the task's mean scores, reruns included; nil if it has none.
func (j *judged) meanScores() *Scores {
	means := j.allScores().means()
	if controls := j.seen.controls(); means != nil && controls != nil {
		means.Control = new(stat.Mean(controls.scores(), nil))
	}
	return means
}

// plannedFall reports whether the planned trials prove that the tasks' scores fell. It
// is the test where no fresh trial can be had. Scores that only repeat whether a trial passed have none.
func (w scoreWatch) plannedFall(tasks []*judged, level float64) bool {
	graded := func(j *judged) bool { return j.scores.graded() || j.seen.graded() }
	return slices.ContainsFunc(scoredAmong(tasks), graded) && plannedScores(tasks).lower(w.least, level)
}

// seesCollapse reports whether it could be proven that the tasks' scores fell to nothing.
func (w scoreWatch) seesCollapse(tasks []*judged, share float64) bool {
	tasks = scoredAmong(tasks)
	if !slices.ContainsFunc(tasks, func(j *judged) bool { return j.scores.graded() }) {
		return false
	}
	nothing := make(outcomes, max(w.looks[len(w.looks)-1]/len(tasks), 1))
	return beside(tasks, func(*judged) outcomes { return nothing }).lower(w.least, share/float64(len(w.looks)))
}

// aboutScores makes f a finding about the task's scores, which points at the trial that scored least.
func (j *judged) aboutScores(f Finding, scores *Scores) Finding {
	judged := slices.DeleteFunc(slices.Clone(j.attempts), func(s schema.Sample) bool { return s.Error })
	f.Facts.Scores = scores
	if len(judged) > 0 {
		lowest := slices.MinFunc(judged, func(a, b schema.Sample) int { return cmp.Compare(a.Worth(), b.Worth()) })
		f.Detail, f.Trial = lowest.Detail, &lowest.Index
	}
	return f
}

// reviewScores is the task's test of scores where no fresh trial can be had.
func (j *judged) reviewScores() {
	alone := []*judged{j}
	if j.course.ending != fell && j.testsScores() && taskScores.plannedFall(alone, j.scoreShare) {
		j.course.ending, j.course.scores = fell, plannedScores(alone).means()
	}
}

// checkScore applies min_score to the planned trials of the scope's tasks that have scores, now or in the baseline.
func (r *reading) checkScore(s scope) {
	var means []float64
	for _, j := range s.tasks {
		if scores, scored := schema.Scores(j.result.Samples); len(scores) > 0 && (scored || j.scored()) {
			means = append(means, stat.Mean(scores, nil))
		}
	}
	switch mean := stat.Mean(means, nil); {
	case means == nil:
		r.report(s, "min_score", Inconclusive, ScoreUnknown, Facts{})
	case mean < s.MinScore-tolerance:
		r.report(s, "min_score", Regression, ScoreUnderLimit, Facts{Value: mean, Bound: s.MinScore})
	}
}
