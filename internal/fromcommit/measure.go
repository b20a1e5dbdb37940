package fromcommit

import (
	"errors"
	"fmt"
	"slices"

	"evalgate/internal/testresult"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// maxRounds bounds the runs that find broken tests. One run may not show all, since a panic ends it.
const maxRounds = 4

// unchanged is the built-in candidate that leaves the starting files as they are.
const unchanged = schema.FakeSuccess

var errNoneTurns = errors.New("no test turns from failing to passing")

// A runTests runs a draft's tests, as it now stands, on the work of a built-in candidate.
type runTests func(builtin string) (verify.TestReport, error)

// measure fills in the tests that the commit mends and those that it leaves
// broken. Then it runs both sides again, to see that the finished task holds.
func (d *draft) measure(run runTests) error {
	after, err := d.settle(run)
	if err != nil {
		return err
	}
	before, err := run(unchanged)
	if err != nil {
		return err
	}
	d.tests = d.turned(before, after)
	if len(d.tests) == 0 {
		return errNoneTurns
	}
	after, err = run(schema.ApplyKnownFixes)
	if err != nil {
		return err
	}
	if !after.Passed {
		return fmt.Errorf("its tests are flaky: they passed once, and then %s", after.Message)
	}
	before, err = run(unchanged)
	if err != nil {
		return err
	}
	d.tests = slices.DeleteFunc(d.tests, func(name string) bool { return passes(before, name) })
	if len(d.tests) == 0 {
		return errors.New("its tests are flaky: they failed on the parent once, and then passed")
	}
	return nil
}

// settle runs the tests on the commit, and ignores those that fail until the rest pass.
func (d *draft) settle(run runTests) (verify.TestReport, error) {
	for round := 1; ; round++ {
		report, err := run(schema.ApplyKnownFixes)
		if err != nil || report.Passed {
			return report, err
		}
		broken := report.Barren
		for _, c := range report.Cases {
			if c.Status < testresult.Skipped && !c.Inherited {
				broken = append(broken, d.nameOf(c, report))
			}
		}
		known := len(d.ignore)
		d.ignore = sorted(append(d.ignore, broken...))
		// With no pass at all it is the set-up that is broken, unless a panic came first.
		working := slices.ContainsFunc(report.Cases, func(c testresult.Case) bool {
			return c.Status == testresult.Passed || c.Status == testresult.Failed
		})
		if !working || len(d.ignore) == known || round == maxRounds {
			return report, fmt.Errorf("its tests do not pass on the commit itself: %s", report.Message)
		}
	}
}

// turned names the tests that pass after the commit, and failed before it. Tests
// that did not run before, as when they do not compile, count if none failed outright.
func (d *draft) turned(before, after verify.TestReport) []string {
	if before.Passed {
		return nil
	}
	was := map[testresult.Key]testresult.Status{}
	for _, c := range before.Cases {
		was[c.Key()] = c.Status
	}
	var failed, added, unrun []string
	for _, c := range after.Cases {
		status, ran := was[c.Key()]
		switch {
		case c.Status != testresult.Passed || c.Group:
		case ran && status < testresult.Skipped:
			failed = append(failed, d.nameOf(c, after))
		case !ran && d.adds(c):
			added = append(added, d.nameOf(c, after))
		case !ran:
			unrun = append(unrun, d.nameOf(c, after))
		}
	}
	if len(failed)+len(added) == 0 {
		failed = unrun
	}
	// A name may also fit a test that is skipped, which would fail the reference.
	return slices.DeleteFunc(sorted(append(failed, added...)), func(name string) bool { return !passes(after, name) })
}

// adds reports whether a test's name is in a hidden file, and was not there before.
func (d *draft) adds(c testresult.Case) bool {
	for name, f := range d.hidden {
		has := f.Data.Contains(c.BareName())
		if has && !d.start[name].Data.Contains(c.BareName()) {
			return true
		}
	}
	return false
}

// nameOf returns a test's name for the task. Go can skip a test only by its plain name.
func (d *draft) nameOf(c testresult.Case, report verify.TestReport) string {
	namesake := func(other testresult.Case) bool { return other.Name == c.Name && other.Class != c.Class }
	if d.runner == "go" && c.Name != "" && !slices.ContainsFunc(report.Cases, namesake) {
		return c.Name
	}
	return c.ID()
}

// passes reports whether a name fits some tests, and all of them passed.
func passes(report verify.TestReport, name string) (found bool) {
	for _, c := range report.Cases {
		if !c.Is(name) {
			continue
		}
		if c.Status != testresult.Passed {
			return false
		}
		found = true
	}
	return found
}

func sorted(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }
