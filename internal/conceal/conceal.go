// Package conceal keeps a task's answers out of text that others may read.
package conceal

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// minConcealed is the shortest line that is taken for part of an answer.
const minConcealed = 6

// For returns a function that blanks any line of the task's answers that
// the candidate was not given. A confined candidate cannot have read them, but
// its own partly right work, or an unconfined one, may hold some.
func For(task *schema.Task) func(string) string {
	given := func(line string) bool {
		for _, f := range task.Setup {
			if bytes.Contains(f.Data, []byte(line)) {
				return true
			}
		}
		return strings.Contains(task.Goal, line)
	}
	var secrets []string
	for _, answer := range Answers(task) {
		for line := range strings.Lines(answer) {
			if line = strings.TrimSpace(line); len(line) >= minConcealed {
				secrets = append(secrets, line)
			}
		}
	}
	// The longest go first, or blanking a part of one would leave the rest.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	return func(log string) string {
		for _, secret := range secrets {
			if strings.Contains(log, secret) && !given(secret) {
				log = strings.ReplaceAll(log, secret, "[withheld]")
			}
		}
		return log
	}
}

// Answers returns every text that gives a task away: its expected and hidden
// files, its other right solutions, and what its verifiers expect inline.
func Answers(task *schema.Task) []string {
	sets := slices.AppendSeq([]fileset.Set{task.Expected, task.Hidden}, maps.Values(task.AlsoRight))
	if task.Harbor != nil {
		sets = append(sets, task.Harbor.Tests, task.Harbor.Solution)
	}
	texts := verify.Describe(task).Secrets
	for _, files := range sets {
		for _, f := range files {
			texts = append(texts, string(f.Data))
		}
	}
	return texts
}
