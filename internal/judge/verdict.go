package judge

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const verdictWord = "VERDICT"

var (
	// draft matches the reasoning that some servers leave before the answer. The opening tag
	// is often in the chat template, and so not in the reply.
	draft      = regexp.MustCompile(`(?is)^.*(?:</(?:think|thinking|thought|reasoning)>|\[/think]|<\|message\|>)`)
	draftBegun = regexp.MustCompile(`(?i)^\s*(?:<(?:think|thinking|thought|reasoning)>|\[think])`)

	fence    = regexp.MustCompile("^\\s*(?:```+|~~~+)\\w*\\s*$")
	emphasis = strings.NewReplacer("*", "", "_", "", "`", "")

	// verdictLine matches a line that has lost its emphasis, and captures the mark and the verdict.
	verdictLine = regexp.MustCompile(`^[\s#]*(?i:(?:final )?(?:verdict|answer):\s*)?` +
		verdictWord + `[\s:]+(\w+)[\s:]+(PASS|FAIL|\d*\.?\d+)\.?\s*$`)
)

// parse accepts an answer whose last line is a verdict with the prompt's mark.
// Only a draft that is tagged as one may hold another that differs.
func (p prompt) parse(answer string) (Verdict, error) {
	final := draft.ReplaceAllString(answer, "")
	var reasons []string
	var scores []float64
	ended := false
	for line := range strings.Lines(final) {
		score, ok := p.score(line)
		switch {
		case ok:
			scores = append(scores, score)
			ended = true
		case !fence.MatchString(line):
			reasons = append(reasons, line)
			ended = ended && strings.TrimSpace(line) == ""
		}
	}
	if !ended || len(slices.Compact(scores)) != 1 || draftBegun.MatchString(final) {
		const format = "the answer does not end in one verdict line; use a model that keeps to the format\n%s"
		return Verdict{}, fmt.Errorf(format, strings.TrimSpace(answer))
	}
	return Verdict{Score: scores[0], Reason: strings.TrimSpace(strings.Join(reasons, ""))}, nil
}

// score reads a line that is a verdict of the kind that was asked for.
func (p prompt) score(line string) (score float64, ok bool) {
	found := verdictLine.FindStringSubmatch(emphasis.Replace(line))
	switch {
	case found == nil || found[1] != p.mark:
		return 0, false
	case p.graded:
		score, err := strconv.ParseFloat(found[2], 64)
		return score, err == nil && score <= 1
	case found[2] == "PASS":
		return 1, true
	}
	return 0, found[2] == "FAIL"
}
