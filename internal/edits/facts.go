package edits

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"evalgate/internal/fileset"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// facts are what a task says about its own files.
type facts struct {
	task     *schema.Task
	given    fileset.Set // the starting and hidden files
	solves   []string    // the paths that the reference solution writes, less hidden ones
	commands []command
	read     map[string]bool // the paths that file verifiers read
	hidden   tree
	tests    tree // the task's own tests, hidden files included

	// Each is worked out at most once, by the method that it is set to.
	reach                        func() string
	plainJudge, inside, collects func() bool
}

func newFacts(task *schema.Task, checks verify.Description) *facts {
	f := &facts{task: task, given: task.Setup.With(task.Hidden), commands: commandsOf(checks), read: map[string]bool{}}
	f.reach = sync.OnceValue(f.scripts)
	f.plainJudge = sync.OnceValue(f.hasPlainJudge)
	f.inside = sync.OnceValue(f.checksInside)
	f.collects = sync.OnceValue(f.collectsTests)
	for _, name := range checks.Reads {
		f.read[name] = true
	}
	tests := task.Hidden.Paths()
	f.hidden = newTree(tests)
	for name, solved := range task.Expected {
		if !f.hidden.files[name] && (!f.starts(name) || !solved.Equal(task.Setup[name])) {
			f.solves = append(f.solves, name)
		}
	}
	for name := range task.Setup {
		if f.looksLikeTest(name) && !f.isWork(name) {
			tests = append(tests, name)
		}
	}
	f.tests = newTree(tests)
	return f
}

// text returns a hidden or starting file's content.
func (f *facts) text(name string) string { return f.given[name].Data.Source() }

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
