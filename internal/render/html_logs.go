package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/schema"
)

const (
	pageLogBudget = 4 << 20  // bytes of all logs and pairs, as they are encoded in the page
	pageMaxPart   = 16 << 10 // bytes of one message, diff or output
)

type trialName struct {
	taskID string
	index  int
}

type pageLog struct {
	Message   string `json:"message,omitempty"`
	Discarded string `json:"discarded,omitempty"`
	Answer    string `json:"answer,omitempty"`
	ToolCalls string `json:"tool_calls,omitempty"`
	Diff      string `json:"diff,omitempty"`
	Output    string `json:"output,omitempty"`
	Partial   bool   `json:"partial,omitempty"` // from the report alone, which has no diff or output
}

// A logClaim is one trial's claim on the budget.
type logClaim struct {
	trial *pageTrial
	turn  int // how many trials of its task, as urgent as it is, come before it
	log   *pageLog

	control *logClaim // that of the control's trial beside it, if any
}

// addLogs gives logs to the trials that need them most, until the budget is
// spent. Escaping only adds to a log, so those that are past the budget
// unescaped can be dropped while the records are still being read.
func (data *pageData) addLogs(records func(func(trial.Record)) error, budget int) error {
	claims, byName := data.logClaims()
	kept, size := len(claims), 0
	for _, c := range claims {
		size += c.log.size()
	}
	fill := func(c *logClaim, r trial.Record) {
		if c == nil || c.log == nil {
			return
		}
		size -= c.log.size()
		c.log = newPageLog(r.Sample, r.Log)
		for size += c.log.size(); size > budget; kept-- {
			last := claims[kept-1]
			size, last.log = size-last.log.size(), nil
		}
	}
	keep := func(r trial.Record) {
		c := byName[trialName{r.TaskID, r.Sample.Index}]
		fill(c, r)
		if c != nil && r.Control != nil {
			fill(c.control, *r.Control)
		}
	}
	if records != nil {
		if err := records(keep); err != nil {
			return fmt.Errorf("reading the trials' logs: %w", err)
		}
	}
	return data.grant(claims, budget)
}

func newPageLog(s schema.Sample, log trial.Log) *pageLog {
	l := &pageLog{Message: cmp.Or(log.Message, s.Detail), Discarded: strings.Join(s.Discarded, "\n"), Diff: log.Diff, Output: log.Output}
	l.Answer = log.Answer
	l.ToolCalls = log.ToolCalls
	for _, part := range l.parts() {
		*part = text.Clip(*part, pageMaxPart)
	}
	return l
}

// logClaims orders the trials by urgency. Within that, tasks take turns, so
// that each one's first failure comes before any task's second.
func (data *pageData) logClaims() (claims []*logClaim, byName map[trialName]*logClaim) {
	byName = map[trialName]*logClaim{}
	for _, t := range data.Tasks {
		turns := map[int]int{}
		claim := func(shown *pageTrial) *logClaim {
			c := &logClaim{trial: shown, turn: turns[shown.urgency()], log: newPageLog(*shown.sample, trial.Log{})}
			c.log.Partial = true // until its record is read
			turns[shown.urgency()]++
			claims = append(claims, c)
			return c
		}
		for _, shown := range t.Trials {
			c := claim(shown)
			if shown.Control != nil {
				c.control = claim(shown.Control)
			}
			byName[trialName{t.id, shown.Index}] = c
		}
	}
	slices.SortStableFunc(claims, func(a, b *logClaim) int { return cmp.Or(a.trial.urgency()-b.trial.urgency(), a.turn-b.turn) })
	return claims, byName
}

// grant charges each log at its size in the page.
func (data *pageData) grant(claims []*logClaim, left int) error {
	for _, c := range claims {
		if c.log != nil && left >= 0 {
			for _, part := range c.log.parts() {
				*part = text.Block(*part)
			}
			encoded, err := json.Marshal(c.log)
			if err != nil {
				return err
			}
			left -= len(encoded)
		}
		if c.trial.Cut = c.log == nil || left < 0; c.trial.Cut {
			data.Cut++
		} else {
			c.trial.Log = c.log
		}
	}
	return nil
}

func (l *pageLog) parts() []*string {
	return []*string{&l.Message, &l.Discarded, &l.Answer, &l.ToolCalls, &l.Diff, &l.Output}
}

func (l *pageLog) size() (n int) {
	for _, part := range l.parts() {
		n += len(*part)
	}
	return n
}
