package verify

import (
	"runtime"
	"strings"
	"sync"
	"weak"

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
		named := variablesNamed(task)
		d.ReadsAnswer = d.ReadsAnswer || named.answer
		d.ReadsCalls = d.ReadsCalls || named.calls
	}
	return d
}

type variables struct{ answer, calls bool }

// searched holds the variables that each live task names, since finding them reads all its files.
var searched sync.Map

func variablesNamed(task *schema.Task) variables {
	key := weak.Make(task)
	if named, ok := searched.Load(key); ok {
		return named.(variables)
	}
	named := variables{namesVariable(task, AnswerVariable), namesVariable(task, CallsVariable)}
	searched.Store(key, named)
	runtime.AddCleanup(task, searched.Delete, any(key))
	return named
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
