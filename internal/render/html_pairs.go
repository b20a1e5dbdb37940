package render

import (
	"cmp"
	"encoding/json"
	"fmt"

	"evalgate/internal/text"
	"evalgate/internal/versus"
)

const (
	pageMaxPairs   = 30
	pagePairBudget = pageLogBudget / 2 // the most that the pairs take of it

	// A pair is fitted by the size of its parts, of which these are fractions.
	stepsInPart  = 8  // a step may be an eighth of a part
	bytesPerStep = 32 // and there is a step for so many of its bytes
)

// A pagePair is a task's failing trial beside a passing one.
type pagePair struct {
	Failing *pageHalf  `json:"failing"`
	Passing *pageHalf  `json:"passing"`
	Steps   []pageStep `json:"steps"`   // those around the parting
	First   int        `json:"first"`   // how many steps before them are left out
	Later   int        `json:"later"`   // and how many after
	Parting int        `json:"parting"` // among all of the steps; -1 if they do not part
}

type pageHalf struct {
	Name string `json:"name"`
	pageTrial
}

type pageStep struct {
	Failing string `json:"f,omitempty"`
	Passing string `json:"p,omitempty"`
	Same    bool   `json:"same,omitempty"`
}

// addPairs gives the worst tasks their pairs, and returns the bytes that those take in the page.
func (data *pageData) addPairs(v View) (spent int, err error) {
	pairs, err := v.pairs(pageMaxPairs)
	if err != nil {
		return 0, fmt.Errorf("reading the trials' logs: %w", err)
	}
	for i, pair := range pairs {
		fitted, size, err := fitPair(pair, (pagePairBudget-spent)/(len(pairs)-i))
		if err != nil {
			return 0, err
		}
		data.task(pair.TaskID).Pair = fitted
		spent += size
	}
	return spent, nil
}

// fitPair cuts a pair down until it takes at most share bytes, and returns how many it does.
func fitPair(pair versus.Pair, share int) (*pagePair, int, error) {
	for part := pageMaxPart; ; part /= 2 {
		fitted := newPagePair(pair, part)
		encoded, err := json.Marshal(fitted)
		if err != nil || len(encoded) <= share || part <= bytesPerStep {
			return fitted, len(encoded), err
		}
	}
}

// newPagePair keeps about part bytes of each message, answer and diff, and of the step at which the pair parts.
func newPagePair(pair versus.Pair, part int) *pagePair {
	most := part / bytesPerStep
	first := max(min(pair.Parting-most/4, len(pair.Steps)-most), 0)
	end := min(first+most, len(pair.Steps))
	p := &pagePair{
		Failing: newPageHalf(pair.Failing, part), Passing: newPageHalf(pair.Passing, part),
		Steps: []pageStep{}, First: first, Later: len(pair.Steps) - end, Parting: pair.Parting,
	}
	for i := first; i < end; i++ {
		step, limit := pair.Steps[i], part/stepsInPart
		if i == pair.Parting {
			limit = part
		}
		p.Steps = append(p.Steps, pageStep{pageBlock(step.Failing, limit), pageBlock(step.Passing, limit), step.Same})
	}
	return p
}

func newPageHalf(side versus.Side, part int) *pageHalf {
	side.Sample.Control = nil // it is no part of this pair
	half := &pageHalf{Name: pageLine(side.Name()), pageTrial: pageTrial{sample: &side.Sample, Index: side.Sample.Index}}
	half.describe()
	half.Log = &pageLog{
		Message: pageBlock(cmp.Or(side.Message, side.Sample.Detail), part),
		Answer:  pageBlock(side.Answer, part),
		Diff:    pageBlock(side.Diff, part),
	}
	return half
}

func pageBlock(s string, limit int) string { return text.Block(text.Clip(s, limit)) }
