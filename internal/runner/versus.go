package runner

import (
	"context"

	"evalgate/gate"
	"evalgate/internal/harness"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// A SideBySide is several candidates' runs of the same tasks.
type SideBySide struct {
	Differences []gate.Versus    `json:"differences"` // of each later candidate from the first
	Reports     []*schema.Report `json:"reports"`
	CutShort    []*gate.Finding  `json:"-"` // for each report; nil if it is complete
}

// RunEach runs the named candidates in turn, on one budget. Each is stored as a run of its own.
func (c Config) RunEach(ctx context.Context, o RunOptions, names []string) (*SideBySide, error) {
	c.Budget = trial.NewBudget(c.Suite.Budget)
	candidates := make([]*schema.Candidate, len(names))
	for i, name := range names {
		var err error
		if candidates[i], err = c.Suite.Candidate(name); err != nil {
			return nil, err
		}
		// A candidate that cannot run must not show only once the others are paid for.
		if _, err = harness.NewCandidate(ctx, c.Suite, candidates[i]); err != nil {
			return nil, err
		}
	}
	s := &SideBySide{}
	for i, candidate := range candidates {
		c.Candidate = candidate
		c.Typed.Candidate = candidate.Name
		c.Progress.Noticef("candidate %s", candidate.Name)
		result, err := c.Run(ctx, o)
		if err != nil {
			return nil, err
		}
		s.CutShort = append(s.CutShort, result.CutShort)
		if s.Reports = append(s.Reports, result.Report); i > 0 {
			s.Differences = append(s.Differences, gate.Contrast(s.Reports[0], result.Report))
		}
	}
	return s, nil
}
