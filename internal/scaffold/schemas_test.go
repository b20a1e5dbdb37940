package scaffold

import (
	"os"
	"testing"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"
)

func TestSchemasStandAlone(t *testing.T) {
	source, err := Schemas()
	if err != nil {
		t.Fatal(err)
	}
	ctx := cuecontext.New()
	schemas := ctx.CompileBytes(source)
	if err := schemas.Validate(); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		definition, file, extra string
		valid                   bool
	}{
		{"#Suite", "suite/evalgate.cue", "", true},
		{"#Suite", "suite/evalgate.cue", "trails: 3", false},
		{"#Task", "suite/tasks/fix-sum/task.cue", "", true},
		{"#Task", "task/task.cue", "", true},
		{"#Task", "task/task.cue", `verifiers: [{timeuot: "1s"}]`, false},
		{"#Report", "../../baselines/scripted/v1.0.0.json", "", true},
	} {
		data, err := os.ReadFile(c.file)
		if err != nil {
			t.Fatal(err)
		}
		value := schemas.LookupPath(cue.ParsePath(c.definition)).Unify(ctx.CompileString(string(data) + c.extra))
		if err := value.Validate(cue.Concrete(true)); (err == nil) != c.valid {
			t.Errorf("%s with %q against %s: %v; want valid = %v", c.file, c.extra, c.definition, err, c.valid)
		}
	}
}
