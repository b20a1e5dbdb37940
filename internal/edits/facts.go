package edits

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"evalgate/internal/verify"
	"evalgate/schema"
)

// facts are what a task says about its own files.
type facts struct {
	task     *schema.Task
	commands []string        // the verifiers' commands
	read     map[string]bool // the paths that file verifiers read
	hidden   tree
	tests    tree // the task's own tests, hidden files included
}

var unquote = strings.NewReplacer(`'`, "", `"`, "", `\ `, " ")

func newFacts(task *schema.Task, checks verify.Description) *facts {
	f := &facts{task: task, read: map[string]bool{}}
	for _, name := range checks.Reads {
		f.read[name] = true
	}
	for _, run := range checks.Commands {
		f.commands = append(f.commands, unquote.Replace(run.Shell)+strings.Join(run.Argv, " "))
	}
	tests := task.Hidden.Paths()
	f.hidden = newTree(tests)
	for name := range task.Setup {
		if f.isTest(name) && !f.isWork(name) {
			tests = append(tests, name)
		}
	}
	f.tests = newTree(tests)
	return f
}

func (f *facts) hasReference() bool { return len(f.task.Expected) > 0 }

func (f *facts) starts(name string) bool {
	_, ok := f.task.Setup[name]
	return ok
}

// isWork reports whether the task itself calls for an edit of name.
func (f *facts) isWork(name string) bool {
	if solved, ok := f.task.Expected[name]; ok && (!f.starts(name) || !solved.Equal(f.task.Setup[name])) {
		return true
	}
	return f.read[name] || !f.hasReference() && goalAsksFor(f.task.Goal, name)
}

var (
	request  = regexp.MustCompile("(?i)\\b(fix|repair|edit|update|complete|implement|rewrite|write|create|add) +((the|a|an) +)?[`'\"]?$")
	negation = regexp.MustCompile(`(?i)(\b(not|never|cannot|no|without|nor)|n['’]t)\b([^.;!?]|\.\S)*$`)
)

// goalAsksFor reports whether the goal says, in so many words, to change name.
func goalAsksFor(goal, name string) bool {
	return slices.ContainsFunc(occurrences(goal, name), func(at int) bool {
		return request.MatchString(goal[:at]) && !negation.MatchString(goal[:at])
	})
}

// callsFor reports whether the task expects a file that it does not start with.
func (f *facts) callsFor(name string) bool {
	return f.says(name) || !f.hasReference() && mentions(f.task.Goal, name)
}

// says reports whether a verifier's command holds word.
func (f *facts) says(word string) bool {
	return slices.ContainsFunc(f.commands, func(c string) bool { return mentions(c, word) })
}

// names reports whether a verifier's command names a file: by its path, from
// inside its folder, or as a Python module to run.
func (f *facts) names(name string) bool {
	if f.says(name) || f.says("cd "+path.Dir(name)) && f.says(path.Base(name)) {
		return true
	}
	module, ok := strings.CutSuffix(name, ".py")
	module = strings.ReplaceAll(strings.TrimSuffix(module, "/__main__"), "/", ".")
	return ok && (f.says("-m "+module) || f.says("unittest") && f.says(module))
}

func mentions(text, word string) bool { return len(occurrences(text, word)) > 0 }

// occurrences returns the offsets at which word stands in text, other than as
// part of a longer name or path.
func occurrences(text, word string) (offsets []int) {
	inName := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' }
	for at := 0; ; at++ {
		i := strings.Index(text[at:], word)
		if i < 0 {
			return offsets
		}
		at += i
		lead := text[:at]
		for _, here := range []string{"./", "$PWD/", "${PWD}/"} {
			lead = strings.TrimSuffix(lead, here)
		}
		before, _ := utf8.DecodeLastRuneInString(lead)
		after, _ := utf8.DecodeRuneInString(strings.TrimPrefix(text[at+len(word):], "."))
		if !inName(before) && before != '/' && before != '.' && !inName(after) {
			offsets = append(offsets, at)
		}
	}
}
