package versus

import (
	"regexp"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"

	"evalgate/internal/scratch"
	"evalgate/internal/trial"
)

// A Step is a row of two aligned transcripts. Either text is empty where the other trial alone has a step.
type Step struct {
	Failing string `json:"failing"`
	Passing string `json:"passing"`
	Same    bool   `json:"same"`
}

var (
	// opening begins an entry of a stock agent's transcript.
	opening = regexp.MustCompile(`^\[(agent|tool|result|user|error|output|warning|stderr)\] `)

	// incidental is what differs between two trials that do the same.
	incidental = regexp.MustCompile(strings.Join([]string{
		scratch.Prefix + `\d+/\d+(\.annex/\d+)?/[a-z]+(\d+|_*)`, // a trial's folders
		`,?"description":"(?:[^"\\]|\\.)*",?`,                   // a model's own gloss on a call
		`\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d[.\d]*`,
		`\b\d+(\.\d+)? ?(ms|s|seconds)\b`,
		`\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b`,
		`\b0x[0-9a-f]{8,}\b`,
	}, "|"))
)

// Align lays two trials' transcripts side by side, and returns the step at which they part, or -1.
// A model seldom says a thing in the same words twice, so they part where they first act differently, if they do.
func Align(failing, passing trial.Log) (steps []Step, parting int) {
	steps = match(stepsOf(failing), stepsOf(passing), gist, kind)
	parting = slices.IndexFunc(steps, func(s Step) bool { return !s.Same && (acts(s.Failing) || acts(s.Passing)) })
	if parting < 0 {
		parting = slices.IndexFunc(steps, func(s Step) bool { return !s.Same })
	}
	return steps, parting
}

// stepsOf returns a transcript's entries or, for other output, the reported tool calls and then its lines.
func stepsOf(log trial.Log) (steps []string) {
	transcript := opening.MatchString(log.Output)
	if !transcript {
		for call := range strings.Lines(log.ToolCalls) {
			steps = append(steps, "[tool] "+call)
		}
	}
	for line := range strings.Lines(log.Output) {
		if transcript && !opening.MatchString(line) {
			steps[len(steps)-1] += line
		} else if strings.TrimSpace(line) != "" {
			steps = append(steps, line)
		}
	}
	return each(steps, func(step string) string { return strings.TrimRight(step, "\r\n") })
}

func gist(step string) string { return incidental.ReplaceAllString(step, "") }

func kind(step string) string { return opening.FindString(step) }

func acts(step string) bool { return kind(step) == "[tool] " || kind(step) == "[result] " }

// match pairs the steps that agree by the first key, and those between them by the other keys.
func match(failing, passing []string, keys ...func(string) string) []Step {
	if len(keys) == 0 {
		return zip(failing, passing)
	}
	steps := []Step{}
	f, p := 0, 0
	for _, d := range lcs.DiffLines(each(failing, keys[0]), each(passing, keys[0])) {
		steps = append(steps, zip(failing[f:d.Start], passing[p:d.ReplStart])...)
		steps = append(steps, match(failing[d.Start:d.End], passing[d.ReplStart:d.ReplEnd], keys[1:]...)...)
		f, p = d.End, d.ReplEnd
	}
	return append(steps, zip(failing[f:], passing[p:])...)
}

func zip(failing, passing []string) []Step {
	steps := make([]Step, max(len(failing), len(passing)))
	for i, step := range failing {
		steps[i].Failing = step
	}
	for i, step := range passing {
		steps[i].Passing = step
		steps[i].Same = i < len(failing) && gist(step) == gist(failing[i])
	}
	return steps
}

func each(steps []string, f func(string) string) []string {
	mapped := make([]string, len(steps))
	for i, step := range steps {
		mapped[i] = f(step)
	}
	return mapped
}
