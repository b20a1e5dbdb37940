package reportfile

import (
	"bytes"
	"testing"

	"evalgate/schema"
)

// What is accepted must be read again once it is written.
func FuzzParseReport(f *testing.F) {
	task := schema.TaskResult{TaskID: "a", Planned: 2}
	task.Record([]schema.Sample{{Passed: true}, {Index: 1, Error: true}, {Index: 2, Detail: `"\`}}, 2)
	seed := &schema.Report{Suite: "s", Tasks: []schema.TaskResult{task}}
	seed.Summarize(0)
	var b bytes.Buffer
	if err := WriteJSON(&b, seed); err != nil {
		f.Fatal(err)
	}
	for _, s := range []string{b.String(), "null", `{"schema_version":1,"tasks":[null]}`, "<<<<<<< ours"} {
		f.Add([]byte(s))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		r, err := Parse("r.json", data)
		if err != nil {
			wantError(t, err, "r.json")
			return
		}
		var written bytes.Buffer
		must(t, WriteJSON(&written, r))
		_, err = Parse("written.json", written.Bytes())
		must(t, err)
	})
}
