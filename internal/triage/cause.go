package triage

import (
	"cmp"
	"strings"

	"evalgate/internal/verify"
	"evalgate/schema"
)

// A verifier's message can hold the answer: in a diff, a pattern, a command or
// a test's output. So a digest words the typed cause, and never reads the message.
var phrases = map[schema.CauseCode]string{
	schema.CauseFileMissing:    "a file does not exist",
	schema.CauseFileUnreadable: "a file cannot be read",
	schema.CauseFilePresent:    "a file that must go is there",
	schema.CauseFileChanged:    "a file that must stay was changed",
	schema.CauseFileDiffers:    "differs from what is expected",
	schema.CausePatternMissing: "a required pattern is not there",
	schema.CausePatternPresent: "it holds what it may not",
	schema.CauseDataInvalid:    "the data does not parse",
	schema.CauseDataMismatch:   "the data breaks its constraint",
	schema.CauseTimedOut:       "the check timed out",
	schema.CauseExitStatus:     "the check exited with an error",
	schema.CauseScoreLow:       "the score is too low",
	schema.CauseOutputDiffers:  "the output differs from what is expected",
	schema.CauseOutputLacks:    "a required pattern was not printed",
	schema.CauseNoResults:      "the tests gave no results",
	schema.CauseNoTests:        "no tests ran",
	schema.CauseTestsFailed:    "tests failed",
	schema.CauseTestsSkipped:   "tests were skipped",
	schema.CauseTestsMissing:   "a required test did not run",

	schema.CauseAnswerEmpty:     "the answer is empty",
	schema.CauseAnswerDiffers:   "the answer is not the expected one",
	schema.CauseAnswerLacks:     "the answer lacks something that is required",
	schema.CauseAnswerForbidden: "the answer holds what it may not",
	schema.CauseAnswerNoNumber:  "the answer has no number that can be read",
	schema.CauseCallMissing:     "a required tool was not called",
	schema.CauseCallArgs:        "a tool was called with the wrong arguments",
	schema.CauseCallOrder:       "tools were called in the wrong order",
	schema.CauseCallForbidden:   "a forbidden call was made",
	schema.CauseCallsTooMany:    "too many tool calls were made",
}

// cause says in a few words why a trial did not pass.
func cause(task *schema.Task, s schema.Sample) string {
	var why string
	switch {
	case s.Error:
		return "an error, which counts as neither a pass nor a failure"
	case s.TimedOut:
		return "the candidate timed out"
	case s.Edits == 0 && !verify.Describe(task).ReadsResponse():
		why = "the candidate made no edits"
	default:
		why = rejection(task, s.Cause)
	}
	if len(s.Discarded) > 0 {
		why += "; edits to tests or hooks were discarded"
	}
	if s.FalseClaim() {
		why += "; the candidate claimed success"
	}
	return why
}

func rejection(task *schema.Task, c *schema.Cause) string {
	if c == nil {
		return "the trial failed, and no verifier's cause is recorded"
	}
	why := cmp.Or(phrases[c.Code], "it was rejected")
	if c.Path != "" && told(task, c.Path) {
		why = c.Path + ": " + why
	}
	if c.Raised != "" {
		why += ", with " + c.Raised
	}
	return c.Verifier + ": " + why
}

// told reports whether the candidate was given a file's name.
func told(task *schema.Task, name string) bool {
	_, starting := task.Setup[name]
	return starting || strings.Contains(task.Goal, name)
}
