package digest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/schema"
)

// A verifier's message can hold the answer: in a diff, a pattern, a command or
// a test's output. So a cause is built from fixed phrases, and copies nothing
// from the message but the name of a file that the candidate was told of.
var phrases = []struct {
	sign   *regexp.Regexp // of the message's start; it may capture a file's name
	phrase string
	ran    bool // what follows is a command's output
}{
	{sign("`(?s:.*?)` timed out after"), "the check timed out", false},
	{sign("`(?s:.*?)` exited with status"), "the check exited with an error", true},
	{sign("`(?s:.*?)` gave no readable results"), "the tests gave no results", true},
	{sign("the output of `"), "the output differs from what is expected", false},
	{sign("nothing that `"), "a required pattern was not printed", false},
	{sign(`nothing in (.+?) matches `), "a required pattern is not there", false},
	{sign(`line \d+ of (.+?) matches `), "it holds what it may not", false},
	{sign(`\d+ of \d+ tests failed`), "tests failed", true},
	{sign(`(?:test ".*"|every test) was skipped`), "tests were skipped", false},
	{sign(`test ".*" did not run`), "a required test did not run", false},
	{sign(`no tests ran`), "no tests ran", false},
	{sign(`(.+?) differs from what is expected`), "differs from what is expected", false},
	{sign(`(.+?) is not valid `), "the data does not parse", false},
	{sign(`(.+?) does not exist`), "a file does not exist", false},
	{sign(`(.+?) was changed`), "a file that must stay was changed", false},
	{sign(`(.+?) does not match`), "the data breaks its constraint", false},
	{sign(`(.+?) exists`), "a file that must go is there", false},
}

func sign(pattern string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:case \d+ of \d+: )?` + pattern)
}

// exception finds a stock exception where one is reported, and not in the source that a traceback quotes.
var exception = regexp.MustCompile(`(?m)^(?:E +)?((?:Assertion|Syntax|Indentation|Name|Type|Value|Key|Index|Attribute|Import|ModuleNotFound|ZeroDivision|Recursion|Reference|FileNotFound|NotImplemented)Error|panic)(?::|$)`)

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
	kind, message, _ := strings.Cut(detail, ": ")
	if !slices.ContainsFunc(task.Verifiers, func(v schema.Verifier) bool { return v.Kind == kind }) {
		return "the trial failed before or outside its verifiers"
	}
	for _, p := range phrases {
		found := p.sign.FindStringSubmatch(message)
		if found == nil || kind == "llm_judge" {
			continue
		}
		why := p.phrase
		if len(found) > 1 && told(task, found[1]) {
			why = found[1] + ": " + why
		}
		if raised := exception.FindStringSubmatch(message[len(found[0]):]); p.ran && raised != nil {
			why += ", with " + raised[1]
		}
		return kind + ": " + why
	}
	return kind + ": it was rejected"
}

// told reports whether the candidate was given a file's name.
func told(task *schema.Task, name string) bool {
	_, starting := task.Setup[name]
	return starting || strings.Contains(task.Goal, name)
}

// minConcealed is the shortest line that is taken for part of an answer.
const minConcealed = 6

// concealer returns a function that blanks any line of the task's answers that
// the candidate was not given. A confined candidate cannot have read them, but
// its own partly right work, or an unconfined one, may hold some.
func concealer(task *schema.Task) func(string) string {
	given := func(line string) bool {
		for _, f := range task.Setup {
			if bytes.Contains(f.Data, []byte(line)) {
				return true
			}
		}
		return strings.Contains(task.Goal, line)
	}
	var secrets []string
	for _, answer := range answers(task) {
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

// answers returns the task's expected and hidden files, and what its verifiers expect inline.
func answers(task *schema.Task) (texts []string) {
	for _, files := range []fileset.Set{task.Expected, task.Hidden} {
		for _, f := range files {
			texts = append(texts, string(f.Data))
		}
	}
	for _, v := range task.Verifiers {
		var inline struct {
			Content string
			Cases   []struct{ Stdout string }
		}
		_ = json.Unmarshal(v.Config, &inline) // the loader has checked it, and most kinds have neither
		texts = append(texts, inline.Content)
		for _, c := range inline.Cases {
			texts = append(texts, c.Stdout)
		}
	}
	return texts
}
