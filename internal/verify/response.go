package verify

import (
	"strings"

	"evalgate/internal/fileset"
	"evalgate/schema"
)

// The variables that tell a verifier's command where the answer and the tool calls are.
const (
	AnswerVariable = "EVALGATE_ANSWER_FILE"
	CallsVariable  = "EVALGATE_TOOL_CALLS_FILE"
)

// DescribeFor is Describe, with the parts of a response that the task's commands are seen to read:
// those whose variable a verifier or its files name.
func (s Set) DescribeFor(task *schema.Task) Description {
	d := s.Describe()
	if d.RunsCode() {
		d.ReadsAnswer = d.ReadsAnswer || namesVariable(task, AnswerVariable)
		d.ReadsCalls = d.ReadsCalls || namesVariable(task, CallsVariable)
	}
	return d
}

func namesVariable(task *schema.Task, variable string) bool {
	for _, v := range task.Verifiers {
		if strings.Contains(string(v.Config), variable) {
			return true
		}
	}
	return holdsText(task.Hidden, variable) || len(task.Expected) == 0 && holdsText(task.Setup, variable)
}

func holdsText(files fileset.Set, text string) bool {
	for _, f := range files {
		if f.Data.Contains(text) {
			return true
		}
	}
	return false
}
