package baseline

import (
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"evalgate/gate"
)

// Next returns the version after previous, which is nil for a first baseline:
// major if tasks were removed or changed or a regression was accepted, minor if
// tasks were added or renamed, and patch for a new measurement of the same tasks.
func Next(previous *semver.Version, drift gate.Drift, regressed bool) *semver.Version {
	switch {
	case previous == nil:
		return semver.New(1, 0, 0, "", "")
	case regressed || len(drift.Removed)+len(drift.Changed) > 0:
		return new(previous.IncMajor())
	case drift.Any():
		return new(previous.IncMinor())
	}
	return new(previous.IncPatch())
}

// CheckNext returns an error unless v can be written after previous, which may be nil.
func (s Store) CheckNext(previous, v *semver.Version) error {
	versions, err := s.Versions()
	switch {
	case err != nil:
		return err
	case previous != nil && !v.GreaterThan(previous):
		return fmt.Errorf("--version %s must be higher than the current baseline, %s", Name(v), Name(previous))
	case slices.ContainsFunc(versions, v.Equal):
		return fmt.Errorf("%s exists already, and baselines are never overwritten; pick another with --version", s.Path(v))
	case s.Constraint != nil && !s.Constraint.Check(v):
		return fmt.Errorf("the gate would not use %s, which does not meet gate.baseline %q; change that, or pick another with --version", Name(v), s.Constraint)
	}
	return nil
}
