package load

import (
	"strings"
	"testing"

	"evalgate/schema"
)

// generated is a suite that makes its tasks from data, which is saved as file.
func generated(loop, file, data string) tree {
	const template = "_task: {\n" + goal + verifies + "}\n"
	suite := "@extern(embed)\n" + head + "_rows: _ @embed(file=\"" + file + "\")\n" + template + loop + "\n"
	return tree{taskFile: "", schema.SuiteFile: suite, file: data}
}

// loops are ways to make a task of each row.
var loops = []string{
	`for row in _rows {tasks: (row.id): _task}`,
	`for _, row in _rows {tasks: "\(row.id)": _task}`,
	`tasks: {for row in _rows {(row.id): _task}}`,
	`tasks: {[string]: _task, for row in _rows {(row.id): {_row: row}}}`,
	`for row in _rows let id = row.id {tasks: (id): _task}`,
	`for row in _rows {let id = row.id, tasks: (id): X={_task, tags: [X.goal]}}`,
	`for row in _rows if row.id != "z" {tasks: (row.id): _task}`,
	`if true {tasks: {for row in _rows {if row.id != "z" {(row.id): _task}}}}`,
	`for group in [_rows] for row in group {tasks: (row.id): _task}`,
	`for row in _rows {for suffix in [""] {tasks: (row.id + suffix): _task}}`,
	`_made: {for row in _rows {(row.id): _task}}, tasks: _made`,
	`_made: {for row in _rows {(row.id): _task}}, tasks: _made, tasks: a: trials: 2`,
	`#Make: {in: [...], out: {for row in in {(row.id): _task}}}, tasks: (#Make & {in: _rows}).out`,
}

func TestARowThatYieldsNoTaskIsNamed(t *testing.T) {
	for _, loop := range loops {
		t.Run(loop, func(t *testing.T) {
			rows := func(second string) tree {
				return generated(loop, "rows.yaml", "- {id: a}\n- "+second+"\n- {id: c}\n")
			}
			equal(t, "tasks", len(rows("{id: b}").load(t).Tasks), 3)
			for second, want := range map[string]string{
				"{name: b}":  `(rows.yaml:2: {"name":"b"}) yields no task: undefined field: id`,
				"{id: null}": `(rows.yaml:2: {"id":null})`,
				"{id: a}":    `(rows.yaml:2: {"id":"a"})`,
			} {
				_, err := (&Loader{Root: rows(second).write(t)}).Load()
				wantError(t, err, "row 2 of ")
				if !strings.Contains(loop, "suffix") {
					wantError(t, err, want)
				}
			}
		})
	}
}

func TestRowsThatAreLeftOutOrJoinedOnPurpose(t *testing.T) {
	const data = `[{"id": "a", "on": true, "file": "x"}, {"id": "a", "on": false, "file": "y"}, {"on": false}]`
	for _, loop := range []string{
		`for row in _rows if row.on {tasks: (row.id): _task}`,
		`tasks: a: _task, for row in _rows if row.id != _|_ {tasks: (row.id): setup: files: (row.file): ""}`,
		`for row in _rows if row.on for name in ["p", "q"] {tasks: (row.id): _task & {setup: files: (name): ""}}`,
		`for row in _rows if row.on {tasks: (row.id): _task}, for row in _rows if row.on {tasks: (row.id): _task}`,
		`for row in _rows {tasks: a: _task}`,
		`_ids: {}, for row in _rows if row.on {_ids: (row.file): row.id, tasks: (row.id): _task}
		 for name in ["x"] {tasks: (_ids[name]): trials: 2}`,
	} {
		t.Run(loop, func(t *testing.T) {
			equal(t, "tasks", len(generated(loop, "rows.json", data).load(t).Tasks), 1)
		})
	}
}

func TestOtherLoopsThatLoseTasks(t *testing.T) {
	const each = `tasks: (row.id): {goal: "g", _task}`
	for want, files := range map[string]tree{
		"undefined field: cases": generated("tasks: z: _task, for row in _rows.cases {"+each+"}", "r.json", `{}`),
		`row "k" of _rows`:       generated("for row in _rows {"+each+"}", "r.json", `{"j": {"id": "a"}, "k": {}}`),
		`yields the task "a", as row 1 of _rows`: generated(
			"for row in _rows {"+each+"}, for row in [{id: \"a\"}] {"+each+"}", "r.json", `[{"id": "a"}]`),
		"row 1 of _rows":        generated("_a: b: {for row in _rows {(row.id): _task}}, tasks: {_a.b}", "r.json", `[{}]`),
		"undefined field: path": taskWith(`setup: files: {for row in [{path: "a"}, {}] {(row.path): ""}}`),
		"more.cue:3:": {
			schema.SuiteFile: "package s\n" + head,
			"more.cue":       "package s\n\nfor row in [{}] {tasks: (row.id): {}}",
		},
		"undefined field: id": {
			"cue.mod/module.cue": module,
			schema.SuiteFile:     "import \"example.com/s/lib\"\n" + head + "tasks: lib.Tasks",
			"lib/lib.cue":        "package lib\nTasks: {for row in [{}] {(row.id): {}}}",
		},
	} {
		_, err := (&Loader{Root: files.write(t)}).Load()
		wantError(t, err, want)
	}
}

func TestEmbeddedYAMLWithOtherLineBreaks(t *testing.T) {
	const loop = `for row in _rows {tasks: (row.id): {goal: row.text, ` + verifies + `}}`
	for data, want := range map[string]string{
		"- id: a\r  text: one\r  more: 1\r":                   "one",
		"- id: a\n  text: \"1\r2\r3\r4\"\n  more: {x: }\n":    "1 2 3 4",
		"- id: a\n  text: \"1\u20282\u20293\"\n  more: 1 # c": "1\u20282\u20293",
		"- id: a\r  text: |\r    1\r     2\r  more: 1":        "1\n 2\n",
	} {
		equal(t, "goal", generated(loop, "rows.yaml", data).load(t).Tasks[0].Goal, want)
	}
}
