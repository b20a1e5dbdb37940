package baseref

import (
	"cmp"
	"maps"
	"slices"

	"evalgate/schema"
)

// checkHarness asks for approval of any edit to a harness, since evalgate cannot tell what one means.
func (r *review) checkHarness() {
	if r.Suite.Harness == nil && r.now.Harness == nil {
		return
	}
	was, now := cmp.Or(r.Suite.Harness, &schema.Harness{}), cmp.Or(r.now.Harness, &schema.Harness{})
	if was.Settings() != now.Settings() {
		r.loosened("", "harness", "has other settings")
	}
	if now.Timeout.Duration > was.Timeout.Duration && r.Suite.Harness != nil {
		r.loosened("", "harness.timeout", "was raised from %v to %v", was.Timeout, now.Timeout)
	}
	either := map[string]string{}
	maps.Copy(either, was.Sums)
	maps.Copy(either, now.Sums)
	for _, name := range slices.Sorted(maps.Keys(either)) {
		switch {
		case was.Sums[name] == "":
			r.loosened("", name, "was added to the harness")
		case now.Sums[name] == "":
			r.loosened("", name, "was taken out of the harness")
		case was.Sums[name] != now.Sums[name]:
			r.loosened("", name, "is a file of the harness, and was edited")
		}
	}
}
