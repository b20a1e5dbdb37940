package load

import (
	"cmp"
	"strconv"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/cuecontext"

	"evalgate/internal/cuefile"
)

// verifierArgs is what any member of #VerifierArgs decodes to.
type verifierArgs struct {
	Path             string   `json:"path"`
	Pattern          string   `json:"pattern"`
	NormalizeNewline *bool    `json:"normalize_trailing_newline"`
	Argv             []string `json:"argv"`
	TimeoutSeconds   float64  `json:"timeout_seconds"`
}

// translatedTask is a task.json as task.cue would have it. Its digest is
// taken from this form, so the translation must never change.
type translatedTask struct {
	Goal      string               `json:"goal"`
	Verifiers []translatedVerifier `json:"verifiers"`
}

type translatedVerifier struct {
	Kind              string   `json:"kind"`
	Path              string   `json:"path,omitempty"`
	Pattern           string   `json:"pattern,omitempty"`
	ExactFinalNewline bool     `json:"exact_final_newline,omitempty"`
	Run               []string `json:"run,omitempty"`
	Timeout           string   `json:"timeout,omitempty"`
}

// loadJSON builds the task from a task.json.
func (t *taskLoader) loadJSON(user cue.Value) {
	t.Decode(user, cuefile.Definition("#TaskJSON"), "", t.task)
	verifier := cuefile.Field(user, "verifier")
	if !cuefile.Field(verifier, "args").Exists() {
		return
	}
	kind, def, ok := t.variant(verifier, "name", cuefile.Definition("#VerifierArgs"), "verifier")
	var args verifierArgs
	if !ok || !t.Decode(cuefile.Field(verifier, "args"), def, "verifier.args", &args) || len(t.Problems) > 0 {
		return
	}
	v := translatedVerifier{
		Kind: kind, Path: args.Path, Pattern: args.Pattern, Run: args.Argv,
		ExactFinalNewline: args.NormalizeNewline != nil && !*args.NormalizeNewline,
	}
	if args.Argv != nil {
		v.Timeout = strconv.FormatFloat(cmp.Or(args.TimeoutSeconds, 10), 'f', -1, 64) + "s"
	}
	t.loadCUE(t.task.ID, cuecontext.New().Encode(translatedTask{t.task.Goal, []translatedVerifier{v}}), "")
}
