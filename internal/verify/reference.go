package verify

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"evalgate/internal/testresult"
)

// A Reference is what a task's verifiers learnt from its reference solution,
// by their place in the task. It survives encoding as JSON.
type Reference map[int]lesson

// A ReferenceError is a fault of the task or of the machine, which no candidate can cause.
type ReferenceError struct{ Err error }

func (e ReferenceError) Error() string { return e.Err.Error() }
func (e ReferenceError) Unwrap() error { return e.Err }

// Sound reports whether the reference solution passed, so that this is worth keeping.
func (r Reference) Sound() bool {
	for _, learnt := range r {
		if learnt.Fault != "" {
			return false
		}
	}
	return true
}

// lessonVersion changes with what a lesson means, or with how tests are named.
const lessonVersion = 1

// Fingerprint covers what Learn depends on, other than the task's digest and the machine.
func (s Set) Fingerprint() string {
	h := sha256.New()
	fmt.Fprintln(h, lessonVersion)
	for _, v := range s {
		if tests, ok := v.Verifier.(*testsPass); ok {
			fmt.Fprintf(h, "%q %t\n", tests.Run, tests.Network)
		}
	}
	return fmt.Sprintf("%x", h.Sum(nil))
}

// Learn finds the tests to require. solved calls its argument with a new
// workspace that holds the reference solution. It is called a second time only
// if the name of some test is computed, to see whether that name changes.
func (s Set) Learn(ctx context.Context, solved func(func(Workspace) error) error) (Reference, error) {
	reference := Reference{}
	err := solved(func(w Workspace) error {
		return s.observe(ctx, w, func(v *testsPass, run testRun) { reference[v.index] = v.learn(run) })
	})
	unsure := false
	for _, learnt := range reference {
		unsure = unsure || slices.ContainsFunc(learnt.Required, func(r required) bool { return r.Naming != written })
	}
	if err != nil || !unsure || !reference.Sound() {
		return reference, err
	}
	err = solved(func(w Workspace) error {
		return s.observe(ctx, w, func(v *testsPass, run testRun) {
			reference[v.index] = reference[v.index].confirm(v.learn(run))
		})
	})
	return reference, err
}

// observe hands over each run of tests. The verifiers before it run too, since they may build what it needs.
func (s Set) observe(ctx context.Context, w Workspace, seen func(*testsPass, testRun)) error {
	for i, entry := range s {
		if !s[i:].Describe().RunsTests {
			break
		}
		if v, ok := entry.Verifier.(*testsPass); ok {
			run, err := v.runTests(ctx, w)
			if err != nil {
				return err
			}
			seen(v, run)
		} else if s[i : i+1].Describe().RunsCode() {
			if _, err := entry.Verify(ctx, w); err != nil {
				return err
			}
		}
	}
	return nil
}

// learn draws the lesson from a run on the reference solution.
func (v *testsPass) learn(run testRun) lesson {
	if result := v.unbroken(run); !result.Passed {
		return lesson{Fault: result.Message, NoResults: run.unread != nil}
	}
	learnt := lesson{Fault: "it passes no test", Excused: run.suspicions}
	names := newSpelling(v.task)
	for _, c := range run.cases {
		if c.Status != testresult.Passed {
			continue
		}
		learnt.Fault = ""
		if !names.referencesOwn(c) {
			learnt.Required = append(learnt.Required, names.require(c))
		}
	}
	return learnt
}
