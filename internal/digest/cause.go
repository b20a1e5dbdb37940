package digest

import (
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/text"
	"evalgate/schema"
)

// A verifier's message can hold the answer: in a diff, a pattern, a command or
// a test's output. So a cause is built from fixed phrases, and copies nothing
// from the message but the name of a file that the candidate was told of.
var phrases = []struct{ sign, phrase string }{
	{"differs from what is expected", "differs from what is expected"},
	{"does not exist", "a file does not exist"},
	{"timed out after", "the check timed out"},
	{"exited with status", "the check exited with an error"},
	{"tests failed", "tests failed"},
	{"skipped", "tests were skipped"},
	{"no tests ran", "no tests ran"},
	{"did not run", "a required test did not run"},
	{"gave no readable results", "the tests gave no results"},
	{"and nothing may", "it holds what it may not"},
	{"nothing in ", "a required pattern is not there"},
	{"nothing that ", "a required pattern was not printed"},
	{"was changed", "a file that must stay was changed"},
	{"is not valid", "the data does not parse"},
	{"does not match", "the data breaks its constraint"},
}

var exception = regexp.MustCompile(`\b((Assertion|Syntax|Indentation|Name|Type|Value|Key|Index|Attribute|Import|ModuleNotFound|ZeroDivision|Recursion|Reference|FileNotFound|NotImplemented)Error|panic)\b`)

// cause says in a few words why a trial did not pass.
func cause(task *schema.Task, s schema.Sample) string {
	var why string
	switch {
	case s.Error:
		return "an error, which counts as neither a pass nor a failure"
	case s.TimedOut:
		return "the candidate timed out"
	case s.Edits == 0:
		why = "the candidate made no edits"
	default:
		why = rejection(task, s.Detail)
	}
	if len(s.Discarded) > 0 {
		why += "; edits to tests or hooks were discarded"
	}
	if s.FalseClaim() {
		why += "; the candidate claimed success"
	}
	return why
}

func rejection(task *schema.Task, detail string) string {
	kind, message, _ := strings.Cut(text.FirstLine(detail), ": ")
	if !slices.ContainsFunc(task.Verifiers, func(v schema.Verifier) bool { return v.Kind == kind }) {
		return "the trial failed before or outside its verifiers"
	}
	why := "it was rejected"
	if i := slices.IndexFunc(phrases, func(p struct{ sign, phrase string }) bool { return strings.Contains(message, p.sign) }); i >= 0 && kind != "llm_judge" {
		why = phrases[i].phrase
	}
	first, _, _ := strings.Cut(message, " ")
	if _, starting := task.Setup[first]; starting || strings.Contains(first, ".") && strings.Contains(task.Goal, first) {
		why = first + ": " + why
	}
	if name := exception.FindString(detail); name != "" {
		why += ", with " + name
	}
	return kind + ": " + why
}

// minConcealed is the shortest line that is taken for part of an answer.
const minConcealed = 6

// concealer returns a function that blanks any line of the task's expected or
// hidden files that the candidate was not given. A confined candidate cannot
// have read them, but its own partly right work, or an unconfined one, may hold some.
func concealer(task *schema.Task) func(string) string {
	known := task.Goal
	for _, f := range task.Setup {
		known += string(f.Data)
	}
	var secrets []string
	for _, files := range []fileset.Set{task.Expected, task.Hidden} {
		for _, f := range files {
			for line := range strings.Lines(string(f.Data)) {
				if line = strings.TrimSpace(line); len(line) >= minConcealed {
					secrets = append(secrets, line)
				}
			}
		}
	}
	return func(log string) string {
		for _, secret := range secrets {
			if strings.Contains(log, secret) && !strings.Contains(known, secret) {
				log = strings.ReplaceAll(log, secret, "[withheld]")
			}
		}
		return log
	}
}
