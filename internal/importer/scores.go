package importer

import (
	"cmp"

	"evalgate/internal/text"
	"evalgate/schema"
)

// scaleScores brings the scores of one system's trials to the scale of 0 to 1.
// The scale is never taken from the data, which would give each run its own.
func (b *batch) scaleScores(tasks [][]*trial) {
	top := cmp.Or(b.MaxScore, 1)
	isOutside := func(score float64) bool { return score < 0 || score > top }
	var scored []*schema.Sample
	outside := 0
	for _, trials := range tasks {
		for _, t := range trials {
			if t.sample.Score == nil {
				continue
			}
			scored = append(scored, &t.sample)
			if isOutside(*t.sample.Score) {
				outside++
			}
		}
	}
	otherScale := b.MaxScore == 0 && (2*outside > len(scored) || b.PassScore != nil && isOutside(*b.PassScore))
	for _, s := range scored {
		s.Score = new(schema.ClampScore(*s.Score / top))
		if otherScale {
			s.Score = nil
		}
	}
	switch {
	case otherScale && scored != nil:
		b.noticef("the scores are not from 0 to 1, so only passes are recorded; give the top of their scale with --max-score")
	case outside > 0:
		b.noticef("%s outside 0 to %v counted as the nearer of those; --max-score sets the top of the scale",
			text.Count(outside, "score"), top)
	}
}
