package verify

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"evalgate/internal/judge"
	"evalgate/internal/text"
)

// calibrationCalls is how many of one judge's examples are asked about at once.
const calibrationCalls = 4

// A Judge is a verifier that gives an opinion, and so must itself be measured.
type Judge interface {
	Verifier

	// Calibrate asks the judge about each of its labelled examples. Its error
	// means that it could not measure, which is never a finding.
	Calibrate(ctx context.Context) (Agreement, error)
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

func (v *llmJudge) Calibrate(ctx context.Context) (Agreement, error) {
	a := Agreement{Needed: v.MinAgreement}
	for _, label := range []bool{true, false} {
		if !slices.ContainsFunc(v.Examples, func(e judgeExample) bool { return e.Passes == label }) {
			a.Disagreements = append(a.Disagreements, fmt.Sprintf("no example has passes: %t; add one to examples", label))
		}
	}
	if a.Disagreements != nil {
		return a, nil
	}
	verdicts, err := v.askExamples(ctx)
	if err != nil {
		return Agreement{}, fmt.Errorf("%s could not judge %w", judgeKind, err)
	}
	a.Total = len(verdicts)
	right := map[bool]int{}
	for i, verdict := range verdicts {
		label := v.Examples[i].Passes
		if verdict.Passed == label {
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

func (v *llmJudge) askExamples(ctx context.Context) ([]judge.Verdict, error) {
	verdicts := make([]judge.Verdict, len(v.Examples))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(calibrationCalls)
	for i, e := range v.Examples {
		group.Go(func() (err error) {
			if verdicts[i], err = v.ask(ctx, e.shown); err != nil {
				return fmt.Errorf("examples[%d]: %w", i, err)
			}
			return nil
		})
	}
	return verdicts, group.Wait()
}
