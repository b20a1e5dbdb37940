// Package verify judges a workspace. Each kind of verifier is one file here,
// which registers itself, and one member of #Verifiers in the schema.
package verify

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"evalgate/internal/fileset"
	"evalgate/internal/judge"
	"evalgate/internal/tracing"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// A Verifier judges a workspace. Its error means that it could not judge,
// which is never a rejection.
type Verifier interface {
	Verify(ctx context.Context, w Workspace) (Result, error)

	// describe adds the verifier to d. It is called even if prepare failed.
	describe(d *Description)
}

// A Result is a verifier's judgement. The zero value is a rejection.
type Result struct {
	Passed  bool
	Message string // why not; the first line stands on its own
	Cause   schema.Cause
	Score   *float64 // from 0 to 1; nil from a verifier that gives none
}

var pass = Result{Passed: true}

// A Workspace is a finished trial's files, hidden ones included, and the means
// to run commands among them.
type Workspace struct {
	workspace.Dir

	// What the candidate answered and called: whole if the Description says that it is read, and not redacted.
	Answer    string
	ToolCalls []schema.ToolCall

	// Meter counts what judges use. It may be nil.
	Meter *judge.Meter

	// Exec runs a command in the sandbox. Its error is for one that could not start.
	Exec func(context.Context, Exec) (Output, error)

	// Reference returns what Set.Learn finds, which may be from an earlier run
	// unless fresh is set. It is nil for a task with no reference solution.
	Reference func(ctx context.Context, fresh bool) (Reference, error)

	// Insist calls one verifier, and again if it errs. writes says that it may
	// change the workspace. If Insist is nil, a verifier is called once.
	Insist func(ctx context.Context, writes bool, judge func() error) error
}

// holds reports whether name is a regular file with exactly this content, whatever its size.
func (w Workspace) holds(name string, want fileset.Content) bool {
	info, err := w.Lstat(name)
	if err != nil || !info.Mode().IsRegular() || info.Size() != int64(want.Len()) {
		return false
	}
	same, _ := want.EqualsFile(filepath.Join(string(w.Dir), name)) // the caller's own reading says why not
	return same
}

// Exec is a command for Workspace.Exec.
type Exec struct {
	Argv    []string
	Timeout time.Duration
	Network bool
	Env     []string // the names of secrets to pass on
	Vars    map[string]string
	Stream  io.Writer // gets all of the standard output, of which Output may keep only a part
}

// Output is how a command ended and what it printed.
type Output struct {
	Code           int
	TimedOut       bool
	Stdout, Stderr string
}

// A preparer is a verifier that checks its settings against its task.
type preparer interface {
	prepare(*schema.Task) error
}

var kinds = map[string]func() Verifier{}

// register makes V, into which the verifier's CUE fields are decoded, the implementation of kind.
func register[V any, P interface {
	*V
	Verifier
}](kind string) {
	kinds[kind] = func() Verifier { return P(new(V)) }
}

// A Set is the verifiers of one task.
type Set []entry

type entry struct {
	kind string
	Verifier
}

// Compile builds a task's verifiers.
func Compile(task *schema.Task) (Set, schema.Problems) {
	var set Set
	var problems schema.Problems
	for i, spec := range task.Verifiers {
		v := kinds[spec.Kind]()
		if tests, ok := v.(*testsPass); ok {
			tests.index = i
		}
		err := json.Unmarshal(spec.Config, v)
		if p, ok := v.(preparer); ok && err == nil {
			err = p.prepare(task)
		}
		if err != nil {
			problems = append(problems, schema.Problem{Pos: spec.Pos, Message: spec.Kind + ": " + err.Error()})
		}
		set = append(set, entry{spec.Kind, v})
	}
	return set, problems
}

// Check returns the mistakes in a task's verifiers that the schema cannot see.
func Check(task *schema.Task) schema.Problems {
	set, problems := Compile(task)
	for i, spec := range task.Verifiers {
		for _, command := range set[i : i+1].Describe().Commands {
			if err := checkScripts(task, command); err != nil {
				problems = append(problems, schema.Problem{Pos: spec.Pos, Message: spec.Kind + ": " + err.Error()})
			}
		}
	}
	return problems
}

// Verify runs the verifiers in order, up to the first that rejects. Judges
// come last wherever they are listed: they cost money and can be wrong.
// The result's score is the trial's.
func (s Set) Verify(ctx context.Context, w Workspace) (Result, error) {
	ordered := s.judgesLast()
	var results []Result
	for _, v := range ordered {
		result, err := v.insist(ctx, w)
		if err != nil {
			return Result{}, fmt.Errorf("%s could not judge: %w", v.kind, err)
		}
		results = append(results, result)
		if !result.Passed {
			result.Message = v.kind + ": " + result.Message
			result.Cause.Verifier = v.kind
			result.Score = ordered.meanScore(results)
			return result, nil
		}
	}
	return Result{Passed: len(s) > 0, Score: ordered.meanScore(results)}, nil
}

// insist runs the verifier, as often as the workspace would have it.
func (v entry) insist(ctx context.Context, w Workspace) (result Result, err error) {
	once := func() error {
		result, err = v.traced(ctx, w)
		return err
	}
	if w.Insist == nil {
		err = once()
	} else {
		err = w.Insist(ctx, Set{v}.Describe().RunsCode(), once)
	}
	return result, err
}

func (v entry) traced(ctx context.Context, w Workspace) (Result, error) {
	ctx, span := tracing.Span(ctx, "verifier", attribute.String("evalgate.verifier.kind", v.kind))
	defer span.End()
	result, err := v.Verify(ctx, w)
	span.SetAttributes(attribute.Bool("evalgate.verifier.passed", result.Passed))
	if result.Score != nil {
		span.SetAttributes(attribute.Float64("evalgate.verifier.score", *result.Score))
	}
	return result, err
}

func (s Set) judgesLast() Set {
	var others, judges Set
	for _, v := range s {
		if _, ok := v.Verifier.(Judge); ok {
			judges = append(judges, v)
		} else {
			others = append(others, v)
		}
	}
	return append(others, judges...)
}
