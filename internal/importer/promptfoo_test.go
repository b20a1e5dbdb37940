package importer

import (
	"fmt"
	"strings"
	"testing"

	"evalgate/schema"
)

// promptfooRoll imports a row for each test, given as the fields of its testCase.
func promptfooRoll(t *testing.T, tests ...string) schema.Roll {
	t.Helper()
	rows := make([]string, len(tests))
	for i, test := range tests {
		rows[i] = fmt.Sprintf(`{"testIdx":%d,"testCase":{"description":"Row #%d",%s}}`, i, i+1, test)
	}
	const file = `{"evalId":"e","config":{"basePath":"/x"},"results":{"results":[%s]}}`
	report, err := importFiles(t, files{"r.json": fmt.Sprintf(file, strings.Join(rows, ","))}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return report.Roll()
}

func TestPromptfooRowChangesNoOtherID(t *testing.T) {
	long := strings.Repeat("é", maxIDVars)
	for name, values := range map[string][2]string{
		"short":          {"pear", "plum"},
		"same beginning": {long + "1", long + "2"},
		"other folder":   {"file:///x/a/in", "file:///x/b/in"},
	} {
		old, added := `"vars":{"v":"`+values[0]+`"}`, `"vars":{"v":"`+values[1]+`"}`
		before, after := promptfooRoll(t, old), promptfooRoll(t, added, old)
		for id, digest := range before {
			if len(after) != 2 || after[id] != digest {
				t.Errorf("%s: the tasks went from %v to %v; want one more, and no other change", name, before, after)
			}
		}
	}
}

func TestPromptfooMarkedTestIsOneTrial(t *testing.T) {
	const test = `"testCase":{"vars":{"v":"%s"},"metadata":{"evalgate":{"digest":"d","id":[105,100]}}}`
	rows := promptfoo(`"success":true,`+fmt.Sprintf(test, "a"), `"testIdx":1,`+fmt.Sprintf(test, "b"))
	report, err := importFiles(t, rows, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got := report.Tasks[0]; got.TaskID != "id" || got.Digest != "d" || got.Planned != 1 || got.Passes != 0 {
		t.Errorf("got %+v; want one failed trial, with the mark's id and digest", got)
	}
}
