package verify

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"evalgate/internal/judge"
	"evalgate/internal/once"
	"evalgate/internal/text"
	"evalgate/schema"
)

// calibrationCalls is how many of one judge's examples are asked about at once.
const calibrationCalls = 4

// A Judge is a verifier that gives an opinion, and so must itself be measured.
type Judge interface {
	Verifier

	// Calibrate asks the judge about each of its labelled examples. Its error
	// means that it could not measure, which is never a finding.
	Calibrate(ctx context.Context, exam *Exam) (Agreement, error)

	// Labelled reports whether it has examples of both a pass and a failure.
	Labelled() bool
}

// Judges returns the judges among s, in the order they are listed.
func (s Set) Judges() []Judge {
	var judges []Judge
	for _, v := range s {
		if j, ok := v.Verifier.(Judge); ok {
			judges = append(judges, j)
		}
	}
	return judges
}

// An Exam is one run's questions about examples. Each is asked once, however many tasks share it.
type Exam struct {
	Meter   *judge.Meter // may be nil
	Retries int          // of a question whose reply cannot be read

	asked once.Map[[sha256.Size]byte, judge.Verdict] // by the hash of the judge and the question
}

func (e *Exam) ask(ctx context.Context, v *llmJudge, q judge.Question) (judge.Verdict, error) {
	identity, err := json.Marshal([]any{v.Model, v.JudgeAccess, v.JudgeParameters, v.Votes, v.Timeout, q})
	if err != nil {
		return judge.Verdict{}, err
	}
	return e.asked.Try(sha256.Sum256(identity), func() (judge.Verdict, error) {
		for try := 0; ; try++ {
			verdict, err := v.poll(ctx, q, e.Meter)
			_, unreadable := errors.AsType[judge.Unreadable](err)
			if !unreadable || try >= e.Retries {
				return verdict, err
			}
		}
	})
}

// An Agreement is how a judge did on its labelled examples.
type Agreement struct {
	Agreed, Total int     // both 0 when the examples are absent or one-sided
	Needed        float64 // the least share, from 0 to 1

	// Disagreements has a line for each example that was judged wrongly, and
	// for any other reason that the judge is unsound.
	Disagreements []string

	blind bool // it was wrong about every example of one label
}

// Sound reports whether the judge can be trusted: it met the needed share, and
// was right about at least one example of each label.
func (a Agreement) Sound() bool {
	return a.Total > 0 && !a.blind && float64(a.Agreed)/float64(a.Total) >= a.Needed
}

func (v *llmJudge) Labelled() bool { return v.missingLabels() == nil }

func (v *llmJudge) missingLabels() (missing []string) {
	for _, label := range []bool{true, false} {
		if !slices.ContainsFunc(v.Examples, func(e judgeExample) bool { return e.Passes == label }) {
			missing = append(missing, fmt.Sprintf("no example has passes: %t; add one to examples", label))
		}
	}
	return missing
}

func (v *llmJudge) Calibrate(ctx context.Context, exam *Exam) (Agreement, error) {
	a := Agreement{Needed: v.MinAgreement, Disagreements: v.missingLabels()}
	if a.Disagreements != nil {
		return a, nil
	}
	verdicts, err := v.askExamples(ctx, exam)
	if err != nil {
		return Agreement{}, fmt.Errorf("%s could not judge %w", schema.JudgeKind, err)
	}
	a.Total = len(verdicts)
	right := map[bool]int{}
	for i, verdict := range verdicts {
		label := v.Examples[i].Passes
		if v.passes(verdict) == label {
			right[label]++
			continue
		}
		reason := text.Line(text.Clip(text.FirstLine(verdict.Reason), 200))
		a.Disagreements = append(a.Disagreements, fmt.Sprintf("examples[%d] has passes: %t, but the judge disagrees: %s", i, label, reason))
	}
	a.Agreed = right[true] + right[false]
	for _, label := range []bool{true, false} {
		if right[label] == 0 {
			a.blind = true
			a.Disagreements = append(a.Disagreements, fmt.Sprintf("the judge is wrong about every example with passes: %t", label))
		}
	}
	return a, nil
}

// askExamples begins no question after an error. It lets those under way end, since other judges may share them.
func (v *llmJudge) askExamples(ctx context.Context, exam *Exam) ([]judge.Verdict, error) {
	verdicts := make([]judge.Verdict, len(v.Examples))
	group, unfailed := errgroup.WithContext(ctx)
	group.SetLimit(calibrationCalls)
	for i, e := range v.Examples {
		group.Go(func() error {
			if unfailed.Err() != nil {
				return unfailed.Err()
			}
			verdict, err := exam.ask(ctx, v, e.question)
			if err != nil {
				return fmt.Errorf("examples[%d]: %w", i, err)
			}
			verdicts[i] = verdict
			return nil
		})
	}
	return verdicts, group.Wait()
}
