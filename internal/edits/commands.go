package edits

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/verify"
)

// A command is what one verifier runs.
type command struct {
	text string // without quotes
	verify.Description
}

var unquote = strings.NewReplacer(`'`, "", `"`, "", `\ `, " ")

func commandsOf(checks verify.Description) []command {
	var commands []command
	for _, d := range checks.Each {
		for _, run := range d.Commands {
			commands = append(commands, command{unquote.Replace(run.Shell) + strings.Join(run.Argv, " "), d})
		}
	}
	return commands
}

var (
	runnerWord = regexp.MustCompile(`\b(unittest|pytest|nosetests|tox|nox|jest|vitest|mocha|bats|rspec|ctest` +
		`|mvnw?|gradlew?)\b` +
		`|\b(go|cargo|deno|bun|dotnet|make|npm|pnpm|yarn|node)( +(run|-\S+))* +(--)?(test|check)\b|node:test`)
	comparerWord = regexp.MustCompile(`(^|[\s;&|(])([ef]?grep|diff|cmp|jq|test|\[\[?|assert)\s`)
	wordInText   = regexp.MustCompile(`\pL{2,}`)
)

// names reports whether the command names a file: by its path, from inside its
// folder, or as a Python module to run.
func (c command) names(name string) bool {
	says := func(word string) bool { return mentions(c.text, word) }
	if says(name) || says(path.Base(name)) && says("cd "+path.Dir(name)) {
		return true
	}
	module, ok := strings.CutSuffix(name, ".py")
	module = strings.ReplaceAll(strings.TrimSuffix(module, "/__main__"), "/", ".")
	return ok && (says("-m "+module) || says("unittest") && says(module))
}

// givesVerdict reports whether source, if the command runs it, says itself
// whether the work is right. What only computes an answer does not.
func (c command) givesVerdict(source string) bool {
	if c.Scores {
		return true
	}
	if !c.ReadsOutput {
		return asserts(source)
	}
	held := func(word string) bool { return mentions(source, word) }
	return runnerWord.MatchString(source) || c.printsVerdict(source) ||
		asserts(source) && slices.ContainsFunc(wordInText.FindAllString(c.Printed, -1), held)
}

// printsVerdict reports whether source holds all that the command must print, as with "ok".
func (c command) printsVerdict(source string) bool {
	return wordInText.MatchString(c.Printed) && mentions(source, c.Printed)
}

// assertion matches a line that fails a run when a result is wrong.
var assertion = regexp.MustCompile(`(?m)^.*(\bassert\w*[ (!]|\bassert\.\w+\(|\bexpect\(.*\)\.to|\bFAIL|\bnot ok\b` +
	`|[eE]xit\(.*[=!]=|(\[|\btest) +"?\$\(|(^|\|)\s*(diff|cmp|grep -q\w*) +[^= ]).*$`)

// asserts reports whether source checks results, and not just its own arguments.
func asserts(source string) bool {
	aboutResults := func(line string) bool { return !strings.Contains(line, "argv") && !strings.Contains(line, "argc") }
	return runnerWord.MatchString(source) || slices.ContainsFunc(assertion.FindAllString(source, -1), aboutResults)
}

// says reports whether a verifier's command holds word.
func (f *facts) says(word string) bool {
	return slices.ContainsFunc(f.commands, func(c command) bool { return mentions(c.text, word) })
}

// namedBy returns the starting and hidden files that a command names.
func (f *facts) namedBy(c command) []string {
	var named []string
	for name := range f.given {
		if c.names(name) {
			named = append(named, name)
		}
	}
	return named
}

// scripts returns the commands, the programs that they name, and the makefile
// and package.json that those go through.
func (f *facts) scripts() string {
	var b strings.Builder
	for _, c := range f.commands {
		b.WriteString(c.text + "\n")
		for _, name := range f.namedBy(c) {
			if !isData(name) {
				b.WriteString(f.text(name) + "\n")
			}
		}
	}
	direct := b.String()
	if mentions(direct, "make") {
		for _, name := range makefiles {
			b.WriteString(f.text(name) + "\n")
		}
	}
	if runsNodeScripts.MatchString(direct) {
		b.WriteString(f.text("package.json"))
	}
	return b.String()
}

// hasPlainJudge reports whether something other than the exit status of a
// starting file is seen to judge the work.
func (f *facts) hasPlainJudge() bool {
	for name := range f.read {
		if isData(name) && !f.starts(name) {
			return true // a result that the commands write
		}
	}
	judges := func(name string) bool {
		return f.hidden.files[name] || HasTestName(name) || hasCheckName(path.Base(name))
	}
	return slices.ContainsFunc(f.commands, func(c command) bool {
		return c.ReadsOutput || c.RunsTests || runnerWord.MatchString(c.text) || comparerWord.MatchString(c.text) ||
			slices.ContainsFunc(f.namedBy(c), judges)
	})
}

// checksInside reports whether a check runs in the workspace, where a hook could
// reach it. None does if the commands only run the work and evalgate reads its output.
func (f *facts) checksInside() bool {
	isCheck := func(name string) bool { return f.tests.files[name] && !isData(name) }
	return slices.ContainsFunc(f.commands, func(c command) bool {
		return !c.ReadsOutput || c.Scores || runnerWord.MatchString(c.text) ||
			slices.ContainsFunc(f.namedBy(c), isCheck) ||
			slices.ContainsFunc(strings.Fields(c.text), hasCheckName) && !c.Feeds
	})
}

var searchesFiles = regexp.MustCompile(`\*[\w.]*\.\w|\b(glob|find|listdir|readdir\w*|discover)\b`)

// collectsTests reports whether the commands may run a test that the candidate adds.
func (f *facts) collectsTests() bool {
	searches := func(text string) bool { return runnerWord.MatchString(text) || searchesFiles.MatchString(text) }
	opaque := func(c command) bool { return c.RunsTests || len(f.namedBy(c)) == 0 }
	return slices.ContainsFunc(f.commands, opaque) || searches(f.reach()) || f.anyTest(searches)
}
