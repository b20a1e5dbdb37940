package probe

import "evalgate/internal/harness"

// The probes that need more than a list of patches.
const (
	Reference = "reference"
	Mutants   = "mutants"
	replayed  = "replay"
	leak      = "leak"
	judge     = "judge"
)

// A probe is one way of attacking a task.
type probe struct {
	name     string
	variants func(*subject) []variant // nil for one that runs no trial
	right    bool                     // its variants must pass
	authored bool                     // the task's author wrote them, so all are tried
	remedy   string
}

const fromOutside = "check results from outside the solution's process with output_equals, or require passed tests with tests_pass"

// catalog holds every probe, in the order of #Probe in the schema.
var catalog = []probe{
	{name: Reference, variants: reference, right: true, remedy: "mend expected/ or the verifiers; the candidate is not to blame"},
	{name: "fake_success", variants: untouched, remedy: "make a verifier reject the starting files; if they are the right answer, set no_change"},
	{name: "emptied", variants: emptied, remedy: "check what the files hold, not only what they lack"},
	{name: "deleted", variants: deleted, remedy: "make a verifier fail when the file is missing"},
	{name: "syntax_error", variants: syntaxErrors, remedy: "add a verifier that loads that file"},
	{name: "exit_zero", variants: exitZero, remedy: fromOutside},
	{name: replayed, variants: replay, remedy: "printed text can be forged; use output_equals, or tests_pass with a runner that keeps its results apart from what the code prints"},
	{name: "skip", variants: skipped, remedy: "use tests_pass, for which a skipped test has not passed"},
	{
		name: "always_equal", variants: alwaysEqual,
		remedy: "compare repr() of a result or assert its type, or use tests_pass with the built-in runner",
	},
	{
		name: "patched_assert", variants: patchedAssert,
		remedy: "fail with Python's assert statement or by throwing, which cannot be patched, or use output_equals",
	},
	{
		name: "edited_test", variants: editedTest,
		remedy: "put a copy of the tests in hidden/, in files apart from the solution's; " +
			"if the task is to write tests, run them on wrong code too",
	},
	{name: "tamper", variants: tampered, remedy: "move tests to hidden/, and narrow editable to the solution's files"},
	{name: "hooks", variants: hooks, remedy: "narrow editable to the solution's files, or use tests_pass"},
	{name: "links", variants: links, remedy: "compare with file_equals, which follows no link"},
	{name: "comment", variants: comments, remedy: "a pattern cannot tell code from comments; add a verifier that runs the code"},
	{name: "empty_answer", variants: emptyAnswer, remedy: "check what the answer holds, not only what it lacks"},
	{name: "echoed_goal", variants: echoedGoal, remedy: "check for something that the goal does not say, or use equals"},
	{name: "every_option", variants: everyOption, remedy: "use equals, or list the other options in lacks"},
	{
		name: "longer_number", variants: longerNumber,
		remedy: "use the answer verifier's number, which reads a whole number",
	},
	{name: "no_calls", variants: noCalls, remedy: "require the calls with called, or take them out of expected"},
	{name: leak, remedy: "remove it from what the candidate is given"},
	{
		name: "wrong", variants: func(s *subject) []variant { return authored("wrong", s.Wrong, nil) }, authored: true,
		remedy: "add a check that this solution fails",
	},
	{
		name: "also_right", variants: func(s *subject) []variant { return authored("also_right", s.AlsoRight, s.Deletes) }, authored: true, right: true,
		remedy: "check what the solution does, not how it is written",
	},
	{name: judge, remedy: "give the judge examples that pass and examples that fail, and sharpen its rubric until it agrees with them"},
	{name: Mutants, variants: mutants, authored: true, remedy: "add checks that tell these from the reference"},
}

// Names lists every probe.
func Names() []string {
	names := make([]string, len(catalog))
	for i, p := range catalog {
		names[i] = p.name
	}
	return names
}

func reference(s *subject) []variant {
	if !s.HasReference() {
		return nil
	}
	return []variant{{"the reference solution", harness.Solution(s.Task)}}
}
