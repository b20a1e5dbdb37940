package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"evalgate/internal/harness"
	"evalgate/internal/text"
)

const (
	pageLogBudget = 4 << 20  // bytes of all logs, as they are encoded in the page
	pageMaxPart   = 16 << 10 // bytes of one message, diff or output
)

type trialName struct {
	taskID string
	index  int
}

type pageLog struct {
	Message   string `json:"message,omitempty"`
	Discarded string `json:"discarded,omitempty"`
	Diff      string `json:"diff,omitempty"`
	Output    string `json:"output,omitempty"`
	Partial   bool   `json:"partial,omitempty"` // from the report alone, which has no diff or output
}

// A logClaim is one trial's claim on the budget.
type logClaim struct {
	trial *pageTrial
	turn  int // how many trials of its task, as urgent as it is, come before it
	log   pageLog
	size  int // before escaping, which only adds to it
}

// addLogs gives logs to the trials that need them most, until the budget is
// spent. It reads the records twice, so that it never holds more than that.
func (data *pageData) addLogs(records func(func(harness.Record)) error) error {
	claims, byName := data.logClaims()
	read := func(use func(*logClaim, pageLog)) error {
		if records == nil {
			return nil
		}
		err := records(func(r harness.Record) {
			if c := byName[trialName{r.TaskID, r.Sample.Index}]; c != nil {
				use(c, pageLog{Message: cmp.Or(r.Message, c.log.Message), Discarded: c.log.Discarded, Diff: r.Diff, Output: r.Output})
			}
		})
		if err != nil {
			return fmt.Errorf("reading the trials' logs: %w", err)
		}
		return nil
	}
	if err := read(func(c *logClaim, log pageLog) { c.size = log.size() }); err != nil {
		return err
	}
	left := pageLogBudget
	for _, c := range claims {
		left -= c.size
		c.trial.Cut = left < 0
	}
	err := read(func(c *logClaim, log pageLog) {
		if !c.trial.Cut {
			c.log = log
		}
	})
	if err != nil {
		return err
	}
	return data.grant(claims)
}

// logClaims orders the trials by urgency. Within that, tasks take turns, so
// that each one's first failure comes before any task's second.
func (data *pageData) logClaims() (claims []*logClaim, byName map[trialName]*logClaim) {
	byName = map[trialName]*logClaim{}
	for _, t := range data.Tasks {
		turns := map[int]int{}
		for _, trial := range t.Trials {
			log := pageLog{Message: trial.sample.Detail, Discarded: strings.Join(trial.sample.Discarded, "\n"), Partial: true}
			c := &logClaim{trial, turns[trial.urgency()], log, log.size()}
			turns[trial.urgency()]++
			claims, byName[trialName{t.id, trial.Index}] = append(claims, c), c
		}
	}
	slices.SortStableFunc(claims, func(a, b *logClaim) int { return cmp.Or(a.trial.urgency()-b.trial.urgency(), a.turn-b.turn) })
	return claims, byName
}

// grant charges each log at its size in the page.
func (data *pageData) grant(claims []*logClaim) error {
	left := pageLogBudget
	for _, c := range claims {
		if !c.trial.Cut && left >= 0 {
			for _, part := range c.log.parts() {
				*part = text.Block(text.Clip(*part, pageMaxPart))
			}
			encoded, err := json.Marshal(c.log)
			if err != nil {
				return err
			}
			left -= len(encoded)
		}
		if c.trial.Cut = c.trial.Cut || left < 0; c.trial.Cut {
			data.Cut++
		} else {
			c.trial.Log = &c.log
		}
	}
	return nil
}

func (l *pageLog) parts() [4]*string {
	return [4]*string{&l.Message, &l.Discarded, &l.Diff, &l.Output}
}

func (l *pageLog) size() (n int) {
	for _, part := range l.parts() {
		n += min(len(*part), pageMaxPart)
	}
	return n
}
