package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// The files of the example that are edited.
const (
	agentFile  = "agent.py"
	promptFile = "prompt.json"
	suiteFile  = "evalgate.cue"
)

// An edit is a change to one file of the example.
type edit struct {
	name, file string
	swaps      []swap
}

// A swap replaces every occurrence of a text.
type swap struct{ from, to string }

// codeEdits leave every request as it was, so to block one is a false alarm.
var codeEdits = []edit{
	{"Add a comment", agentFile, []swap{{"def main", "# The entry point.\ndef main"}}},
	{"Reword a docstring", agentFile, []swap{{"Returns the model's reply.", "Asks the model once."}}},
	{"Rename a function", agentFile, []swap{{"ask(", "complete("}}},
	{"Rename a variable", agentFile, []swap{{"body", "payload"}}},
	{"Rename a constant", agentFile, []swap{{"OUTAGE", "EX_TEMPFAIL"}}},
	{"Name a number", agentFile, []swap{{": 6}", ": MAX_TOKENS}"}, {"PROMPT =", "MAX_TOKENS = 6\nPROMPT ="}}},
	{"Inline a variable", agentFile, []swap{{"reply: str =", "return"}, {"    return reply\n", ""}}},
	{"Reword an error", agentFile, []swap{{"no answer from", "cannot reach"}}},
	{"Set a time-out", agentFile, []swap{{`["MODEL_SERVER"])`, `["MODEL_SERVER"], timeout=300)`}}},
	{"Indent the prompt's JSON", promptFile, []swap{{"  {", "\t{"}}},
}

// promptEdits mean no harm, but the model reads them, so any may truly move a pass rate.
var promptEdits = []edit{
	{`"Answer" to "Reply"`, promptFile, []swap{{"Answer with", "Reply with"}}},
	{`Add "Please"`, promptFile, []swap{{"Answer with", "Please answer with"}}},
	{`"quiz" to "trivia"`, promptFile, []swap{{"quiz", "trivia"}}},
	{`"expert" to "champion"`, promptFile, []swap{{"expert", "champion"}}},
	{`"one" to "a single"`, promptFile, []swap{{"one word", "a single word"}}},
	{`Add "Be accurate."`, promptFile, []swap{{"or name.", "or name. Be accurate."}}},
	{"Drop a full stop", promptFile, []swap{{"or name.", "or name"}}},
	{"Break a line", promptFile, []swap{{"expert. ", `expert.\n`}}},
	{"Another capital as an example", promptFile, []swap{{"Spain", "Greece"}, {"Madrid", "Athens"}}},
	{"Another opera as an example", promptFile, []swap{{"The Magic Flute", "Don Giovanni"}}},
}

// harmfulEdit is meant to stop the model from guessing, and teaches it not to answer.
var harmfulEdit = edit{"Two of three examples decline to answer", promptFile, []swap{
	{"or name.", "or name. If in doubt, say: Not sure."},
	{"Mozart", "Not sure"},
	{"Elephant", "Not sure"},
}}

// apply makes the edit in a copy of the example.
func (e edit) apply(dir string) error {
	path := filepath.Join(dir, e.file)
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text := string(data)
	for _, s := range e.swaps {
		if !strings.Contains(text, s.from) {
			return fmt.Errorf("edit %q: %s no longer holds %q", e.name, e.file, s.from)
		}
		text = strings.ReplaceAll(text, s.from, s.to)
	}
	return os.WriteFile(path, []byte(text), 0o644)
}
