package wording

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"evalgate/gate"
)

// constants returns the values of package gate's constants of the named type.
func constants(t *testing.T, typeName string) (values []string) {
	t.Helper()
	names, _ := filepath.Glob("../../../gate/*.go")
	for _, name := range names {
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if ok && fmt.Sprint(spec.Type) == typeName && len(spec.Values) == 1 {
				value, _ := strconv.Unquote(spec.Values[0].(*ast.BasicLit).Value)
				values = append(values, value)
			}
		}
	}
	return values
}

func TestEveryCodeIsWorded(t *testing.T) {
	neverBlock := map[gate.Code]bool{
		gate.RatioWithinNoise: true, gate.RatioSkipped: true, gate.NoiseWithinLimit: true, gate.LimitsSkipped: true,
	}
	codes := constants(t, "Code")
	if len(codes) != len(findings) {
		t.Errorf("gate has %d codes, and the table %d entries", len(codes), len(findings))
	}
	for _, code := range codes {
		f := Finding(gate.Finding{Code: gate.Code(code), Facts: gate.Facts{Reason: "why"}}, gate.Command{Name: "gate"})
		if f.Message == code || strings.Contains(f.Message, "%!") {
			t.Errorf("code %s is worded as %q", code, f.Message)
		}
		if f.Next.Action == "" && !neverBlock[f.Code] {
			t.Errorf("code %s has no next step", code)
		}
	}
}

func TestEveryActionIsWorded(t *testing.T) {
	actions := constants(t, "Action")
	if len(actions) != len(steps) {
		t.Errorf("gate has %d actions, and the table %d entries", len(actions), len(steps))
	}
	for _, action := range actions {
		if _, known := steps[gate.Action(action)]; !known {
			t.Errorf("action %s has no wording", action)
		}
	}
}

func TestAShellReadsALineBack(t *testing.T) {
	const awkward = "it's a $HOME; `x` *"
	line := Line(gate.Command{
		Name: "baseline update", Dir: awkward, Run: "r1", Args: []string{"a b.json"},
		Flags: []gate.Flag{{Name: "task", Value: awkward}, {Name: "dry-run"}, {Name: "reuse", Value: "1h"}},
	})
	got, err := exec.Command("sh", "-c", `evalgate() { printf '%s|' "$@"; }; `+line).Output()
	want := "baseline|update|-C|" + awkward + "|--resume=r1|--task|" + awkward + "|--dry-run|--reuse=1h|a b.json|"
	if err != nil || string(got) != want {
		t.Errorf("sh read %s as %q, with error %v; want %q", line, got, err, want)
	}
}

func TestWordingAgainOnlyMovesTheCommand(t *testing.T) {
	typed := gate.Command{Name: "gate", Dir: "p", Candidate: "mine", Flags: []gate.Flag{{Name: "base", Value: "main"}}}
	f := Finding(gate.Finding{Code: gate.CutShort, Next: gate.Next{Action: gate.Resume, Run: "r1"}}, typed)
	got := Finding(f, gate.Command{Name: "show", Dir: "../p"}).Remedy
	const want = "go on from the finished trials: evalgate gate -C ../p --candidate mine --resume=r1 --base main"
	if got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestAnUnfinishedMergeIsRepeatedAsAMerge(t *testing.T) {
	typed := gate.Command{Name: "gate", Flags: []gate.Flag{{Name: "base", Value: "main"}}, Args: []string{"1.json"}}
	got := Finding(gate.Finding{Code: gate.CutShort, Next: gate.Next{Action: gate.FinishMerge}}, typed).Remedy
	if want := ": evalgate merge --finish 1.json"; !strings.HasSuffix(got, want) {
		t.Errorf("got %q; want it to end with %q", got, want)
	}
}

func TestAFindingWithOnlyProseIsKept(t *testing.T) {
	f := Finding(gate.Finding{Message: "fell", Remedy: "evalgate show -C p --task a"}, gate.Command{Dir: "p"})
	if f.Message != "fell" || f.Remedy != "evalgate show -C p --task a" || f.Next != (gate.Next{}) {
		t.Errorf("got %+v; want it unchanged", f)
	}
}

func TestAnErrorsCommandIsForTheSameSuite(t *testing.T) {
	cause := errors.New(`task "evalgate run" has none; make one with`)
	err := fmt.Errorf("look: %w", Prescribe(cause, "run"))
	got := Error(err, gate.Command{Dir: "my evals", Candidate: "mine"})
	const want = `look: task "evalgate run" has none; make one with: evalgate run -C 'my evals' --candidate mine`
	if got != want || !errors.Is(err, cause) {
		t.Errorf("got %q; want %q, wrapping its cause", got, want)
	}
}
