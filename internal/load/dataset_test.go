package load

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"evalgate/internal/slowtest"
	"evalgate/schema"
)

// asks is a template that uses a cell in a verifier and in the solution.
const asks = "goal: row.q\nexpected: files: a: row.a\n" +
	"verifiers: [{kind: \"file_equals\", path: \"a\", content: row.a}]\n"

// withDataset is a suite whose data set d is saved as file. The template starts on line 7.
func withDataset(template, file, data string) tree {
	suite := head + "datasets: d: {\nfile: \"" + file + "\"\nrow: _\ntask: {\n" + template + "}\n}\n"
	return tree{taskFile: "", schema.SuiteFile: suite, file: data}
}

func digestsOf(s *schema.Suite) map[string]string {
	all := map[string]string{}
	for _, task := range s.Tasks {
		all[task.ID] = task.Digest
	}
	return all
}

func numberedRows(n int) string {
	var rows strings.Builder
	rows.WriteString("id,q,a\n")
	for i := range n {
		fmt.Fprintf(&rows, "%d,What is %d + 7?,%d\n", i, i, i+7)
	}
	return rows.String()
}

func TestRowsMakeTheSameTasksHoweverTheyAreSaved(t *testing.T) {
	const inline = `tasks: {
		"d/1": {goal: "two\nlines, \"é\"", expected: files: a: "007"}
		"d/語 x": {goal: "a 5\" nail; <b>", expected: files: a: ""}
		[_]: {expected: _, verifiers: [{kind: "file_equals", path: "a", content: expected.files.a}]}
	}`
	want := digestsOf(tree{taskFile: "", schema.SuiteFile: head + inline}.load(t))
	const plain = "id,q,a\n1,\"two\nlines, \"\"é\"\"\",007\n語 x,a 5\" nail; <b>,\n"
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	must(t, err)
	const first = `{"id": 1, "q": "two\nlines, \"\u00e9\"", "a": "007", "n": NaN}`
	const second = `{"id": "語 x", "q": "a 5\" nail; <b>", "a": ""}`
	const quoted, nail = "\"two\nlines, \"\"é\"\"\"", "\"a 5\"\" nail; <b>\""
	for file, data := range map[string]string{
		"plain.csv":      plain,
		"wide.CSV":       wide,
		"windows.csv":    "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n") + ",,\r\n\r\n",
		"mac.csv":        strings.ReplaceAll(plain, "\n", "\r"),
		"semicolons.csv": "ID;q;a;why, and how, in full\n1;" + quoted + ";007;\n語 x;" + nail + ";;\n",
		"told.csv":       "sep=|\nid|q|a\n1|" + quoted + "|007\n語 x|" + nail + "|\n",
		"spaced.csv":     "id, q, a\n1, " + quoted + ", 007\n語 x, " + nail + ", \n",
		"ragged.csv":     "\n,id, q ,a,\n0,語 x," + nail + "\n1,1," + quoted + ",007,,,\n",
		"tabs.tsv":       "id\tq\ta\n語 x\ta 5\" nail; <b>\t\n1\t" + quoted + "\t007\n",
		"lines.jsonl":    first + "\r\n\n" + second,
		"lines.json":     first + "\n" + second + "\n",
		"list.json":      "\ufeff[\n" + second + ",\n" + first + "\n]",
		"list.yaml":      "- &x {id: 1, q: \"two\\nlines, \\\"é\\\"\", a: 007}\n- {<<: *x, " + second[1:],
		"documents.yml":  "id: 1\nq: |-\n  two\n  lines, \"é\"\na: 007\n---\n" + second + "\n---\n",
	} {
		t.Run(file, func(t *testing.T) {
			equal(t, "digests", digestsOf(withDataset(asks, file, data).load(t)), want)
		})
	}
}

func TestARowIsNamedByWhatItHolds(t *testing.T) {
	for name, c := range map[string]struct{ id, file, data, want string }{
		"task.id first":  {"id: row.a\n", "r.csv", "id,q,a\n1,g,x\n", "d/x"},
		"a number":       {"id: row.n\n", "r.jsonl", `{"n": 12, "q": "g", "a": ""}`, "d/12"},
		"the goal":       {"", "r.csv", "q,a\ng,x\n", "d/cd0aa9856147"},
		"a blank id":     {"", "r.csv", "id,q,a\n ,g,y\n", "d/cd0aa9856147"},
		"any column":     {"id: row[\"問 題\"]\n", "r.csv", "問 題,q,a\n一,g,x\n", "d/一"},
		"a leading zero": {"", "r.yaml", "- {id: 010, q: g, a: 2024-01-02}", "d/010"},
	} {
		equal(t, name, withDataset(c.id+asks, c.file, c.data).load(t).Tasks[0].ID, c.want)
	}
}

func TestOneRowChangesNoOtherTask(t *testing.T) {
	before := digestsOf(withDataset(asks, "r.csv", "q,a\nx,1\ny,2\nz,3\n").load(t))
	after := digestsOf(withDataset(asks, "r.csv", "note,a,q\n,0,new\n,3,z\n,9,y\n,1,x\n").load(t))
	kept := 0
	for id, digest := range before {
		if after[id] == "" {
			t.Errorf("task %s is gone", id)
		}
		if after[id] == digest {
			kept++
		}
	}
	equal(t, "unchanged tasks", kept, 2)
}

func TestAMistakeInADatasetIsReportedOnce(t *testing.T) {
	many := numberedRows(300)
	for name, c := range map[string]struct{ template, file, data, want string }{
		"a blank cell": {asks, "r.csv", "a,q\n1,\"x\ny\"\n2,\n3,\n", `r.csv:4:2: row 2, column "q": datasets.d.task.goal`},
		"used twice":   {asks, "r.jsonl", "{\"q\":\"x\",\"a\":\"\"}\n{\"q\":\"y\",\"a\":1}", `:2:1: row 2, column "a"`},
		"a lost field": {asks, "r.json", "[{\"q\":\"x\",\"a\":\"\"},\n\n{\"q\":\"y\"}]", `r.json:3:1: row 2, column "a"`},
		"a typo":       {"goal: row.qq\n" + verifies, "r.csv", many, `no column "qq"; did you mean "q"?`},
		"the template": {goal + "verifiers: [{kind: \"x\"}]\n", "r.csv", many, "evalgate.cue:8:14: datasets.d.task"},
		"one id twice": {asks, "r.csv", many + "7,x,y\n", `r.csv:302:1: row 301: it makes the task "d/7", as row 8`},
		"a long row":   {asks, "r.csv", "q,a\nx,1,000\n", "r.csv:2:3: row 1 has 3 cells and the header 2"},
		"two headers":  {asks, "r.csv", "q,a,a\nx,1,2\n", `r.csv:1:3: columns 2 and 3 are both named "a"`},
		"open quote":   {asks, "r.csv", "q,a\n5\" x,1\ny,\"2\nz,3\n", "r.csv:3:1: row 2 has a quote that is left open"},
		"no rows":      {asks, "r.csv", "q,a\n,\n", "r.csv: it has no rows"},
		"no file":      {asks, "r.csv", "", `evalgate.cue:4:1: datasets.d.file: there is no file "r.csv"`},
		"a workbook":   {asks, "r.xlsx", "PK", "want a name that ends in .csv"},
		"Latin-1":      {asks, "r.csv", "q,a\n\xe9,1\n", "save it as UTF-8"},
		"cut short":    {asks, "r.json", "[\n{\"q\": ", "r.json:2:1: unexpected end"},
		"no object":    {asks, "r.yaml", "- {q: x}\n- y\n", "r.yaml:2:1: row 2 has no named fields"},
		"a cycle":      {asks, "r.yaml", "- &x {q: *x}\n", "nests too deep"},
		"too many":     {asks, "r.csv", "q\n" + strings.Repeat("x\n", schema.MaxTasks+1), "than the limit of 100000"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := (&Loader{Root: withDataset(c.template, c.file, c.data).write(t)}).Load()
			wantError(t, err, c.want)
			if strings.Contains(fmt.Sprint(err), "\n") {
				t.Errorf("error = %v; want one line", err)
			}
		})
	}
}

func TestAConstraintOnRowsNamesItsColumn(t *testing.T) {
	files := withDataset(asks, "r.csv", "q,a\nx,1\ny,two\n")
	files[schema.SuiteFile] += "datasets: d: row: a: =~\"^[0-9]+$\"\n"
	_, err := (&Loader{Root: files.write(t)}).Load()
	wantError(t, err, `r.csv:3:2: row 2, column "a"`)
}

func TestAMistakeInAComprehensionIsReportedOnce(t *testing.T) {
	for loop, want := range map[string]string{
		`for row in _rows {tasks: (row.id): {_task, trials: 0}}`: `(likewise tasks "b", "c")`,
		`for row in _rows {tasks: (row.name): _task}`:            "(likewise rows 2, 3)",
	} {
		_, err := (&Loader{Root: generated(loop, "rows.yaml", "[{id: a}, {id: b}, {id: c}]").write(t)}).Load()
		wantError(t, err, want)
		equal(t, "line breaks", strings.Count(fmt.Sprint(err), "\n"), 0)
	}
}

func TestManyRowsEachKeepTheirOwnCellsAndTheSuitesDefaults(t *testing.T) {
	slowtest.Mark(t)
	files := withDataset(asks, "r.csv", numberedRows(4000))
	files[schema.SuiteFile] += "prepare: run: \"true\"\nservices: api: run: \"true\"\n"
	suite := files.load(t)
	equal(t, "tasks", len(suite.Tasks), 4000)
	for i := range 4000 {
		task, answer := suite.Task(fmt.Sprint("d/", i)), fmt.Sprint(i+7)
		wantError(t, fmt.Errorf("%s", task.Verifiers[0].Config), `"content":"`+answer+`"`)
		equal(t, "solution", task.Expected["a"].Data.String(), answer)
		if task.Prepare == nil || len(task.Services) != 1 || !slices.Contains(task.Origins, suite.Path("r.csv")) {
			t.Fatalf("task = %+v; want the suite's prepare and service, and r.csv among its origins", task)
		}
	}
}

func BenchmarkDataset(b *testing.B) {
	root := withDataset(asks, "r.csv", numberedRows(10000)).write(b)
	for b.Loop() {
		_, err := (&Loader{Root: root}).Load()
		must(b, err)
	}
}

func TestARowsVerifierIsWhatValidationAloneWouldMake(t *testing.T) {
	const template = "goal: row.q\nverifiers: [{kind: \"answer\", lacks: row.a, contains: row.q}, " +
		"{kind: \"output_equals\", run: \"true\", stdout: row.q}]\n"
	rows := []string{`{"q": "x", "a": "1"}`, `{"q": "<b> & \u2028 é", "a": 2.50}`, `{"q": "y", "a": 3}`}
	for _, task := range withDataset(template, "r.jsonl", strings.Join(rows, "\n")).load(t).Tasks {
		alone := withDataset(template, "r.jsonl", rows[task.Pos.Line-1]).load(t).Tasks[0]
		equal(t, "verifiers", task.Verifiers, alone.Verifiers)
	}
	_, err := (&Loader{Root: withDataset(template, "r.jsonl", rows[0]+"\n"+`{"q": "y", "a": []}`).write(t)}).Load()
	wantError(t, err, `row 2, column "a"`)
}
