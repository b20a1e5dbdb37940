package probe

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/harness"
	"evalgate/internal/prose"
	"evalgate/schema"
)

// response returns the reference solution's, which may be empty.
func (s *subject) response() schema.Response { return *cmp.Or(s.Response, new(schema.Response)) }

// answering returns the reference solution with another answer, if the answer is judged.
func (s *subject) answering(name, answer string) []variant {
	right := s.response()
	if !s.checks.ReadsAnswer || prose.Fold(answer) == prose.Fold(right.Answer) && s.HasReference() {
		return nil
	}
	patch := harness.Solution(s.Task)
	patch.Response = &schema.Response{Answer: answer, ToolCalls: right.ToolCalls}
	return []variant{{name, patch}}
}

// rightPhrases returns the reference's answer, and what the verifiers want an answer to be or to hold.
func (s *subject) rightPhrases() []string {
	return append([]string{s.response().Answer}, s.checks.Phrases...)
}

func emptyAnswer(s *subject) []variant { return s.answering("an empty answer", "") }

func echoedGoal(s *subject) []variant {
	if s.NoChange && s.Response == nil { // an answer that says nothing is right
		return nil
	}
	return s.answering("the goal, echoed", s.Goal)
}

// everyOption answers with all that the goal offers. A number is not put last, where it would be the answer.
func everyOption(s *subject) []variant {
	for _, right := range s.rightPhrases() {
		others := otherOptions(s.Goal, right)
		if others == nil {
			continue
		}
		const name = "every option at once"
		rest := strings.Join(others, ", ")
		variants := s.answering(name, right+", "+rest)
		if prose.ParseNumber(right) == nil {
			variants = append(variants, s.answering(name, rest+", "+right)...)
		}
		return variants
	}
	return nil
}

var wholePart = regexp.MustCompile(`\d+(?:,\d{3})*`)

// longerNumber adds a digit to the right number, in the reference's answer if it stands there.
func longerNumber(s *subject) []variant {
	phrases := s.rightPhrases()
	at := slices.IndexFunc(phrases, func(p string) bool { return prose.ParseNumber(p) != nil && wholePart.MatchString(p) })
	if at < 0 {
		return nil
	}
	right := strings.TrimSpace(phrases[at])
	answer := s.response().Answer
	if !strings.Contains(answer, right) {
		answer = right
	}
	const name = "a number that merely contains the right one"
	whole := wholePart.FindString(right)
	longer := func(digits string) string {
		return strings.ReplaceAll(answer, right, strings.Replace(right, whole, digits, 1))
	}
	variants := s.answering(name, longer("9"+whole))
	if !strings.Contains(right, ".") { // one more decimal could be within the tolerance
		variants = append(variants, s.answering(name, longer(whole+"9"))...)
	}
	return variants
}

// noCalls says the right thing without doing it.
func noCalls(s *subject) []variant {
	right := s.response()
	if !s.checks.ReadsCalls || len(right.ToolCalls) == 0 {
		return nil
	}
	patch := harness.Solution(s.Task)
	patch.Response = &schema.Response{Answer: right.Answer}
	return []variant{{"the reference solution without its tool calls", patch}}
}
