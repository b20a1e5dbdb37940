package verify

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"evalgate/schema"
)

func init() { register[score]("score") }

type score struct {
	runs
	PassAt float64 `json:"pass_at"`
}

func (v *score) describe(d *Description) {
	v.runs.describe(d)
	d.ReadsOutput = true
	d.Scores = true
}

func (v *score) Verify(ctx context.Context, w Workspace) (Result, error) {
	out, result, err := v.run(ctx, w, "")
	if !result.Passed {
		return result, err
	}
	printed := strings.TrimSpace(string(plainLines([]byte(out.Stdout))))
	start := strings.LastIndexAny(printed, "\r\n") + 1
	last := strings.TrimSpace(printed[start:])
	value, ok := parseScore(last)
	if !ok {
		return Result{}, fmt.Errorf("`%s` printed %.60q as its last line; print a number from 0 to 1 there\n%s%s",
			v.Run, last, printed[:start], out.Stderr)
	}
	if value < v.PassAt {
		result = fail(schema.CauseScoreLow, "scored %v, and a pass needs %v\n%s%s",
			value, v.PassAt, printed[:start], out.Stderr)
	}
	result.Score = &value
	return result, nil
}

var decimal = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)

// roundingError is how far past 0 or 1 a score may lie, as a cosine in single precision does.
const roundingError = 1e-6

func parseScore(s string) (value float64, ok bool) {
	value, err := strconv.ParseFloat(s, 64)
	ok = err == nil && decimal.MatchString(s) && value >= -roundingError && value <= 1+roundingError
	return schema.ClampScore(value), ok
}

// meanScore returns a trial's score from the results of the verifiers that were
// reached, in order. It is nil if none of the verifiers scores.
func (s Set) meanScore(results []Result) *float64 {
	sum, n := 0.0, 0
	for i := range s {
		switch {
		case i < len(results) && results[i].Score != nil:
			sum += *results[i].Score
			n++
		case s[i : i+1].Describe().Scores:
			n++
		}
	}
	if n == 0 {
		return nil
	}
	return new(sum / float64(n))
}
