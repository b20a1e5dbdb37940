package baseline

import (
	"github.com/Masterminds/semver/v3"

	"evalgate/gate"
)

// Next returns the version after previous, which is nil for a first baseline:
// major if tasks were removed or changed, minor if they were added or renamed,
// and patch for a new measurement of the same tasks.
func Next(previous *semver.Version, drift gate.Drift) *semver.Version {
	switch {
	case previous == nil:
		return semver.New(1, 0, 0, "", "")
	case len(drift.Removed)+len(drift.Changed) > 0:
		return new(previous.IncMajor())
	case drift.Any():
		return new(previous.IncMinor())
	}
	return new(previous.IncPatch())
}
