package load

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"cuelang.org/go/cue"

	"evalgate/internal/cuefile"
	"evalgate/schema"
)

// LoadSettings is Load for the commands that only read reports. It also takes
// a suite that holds just settings, for results that were made elsewhere. Such
// a suite has no Tasks and may have no Candidates.
func (l *Loader) LoadSettings() (*schema.Suite, error) {
	c := newChecker(l.Root, schema.SuiteFile)
	user, _, ok := c.Evaluate(filepath.Join(l.Root, schema.SuiteFile))
	if !ok {
		return nil, c.Problems.Err()
	}
	// Without candidates, a tasks folder is another harness's.
	_, noFolder := os.Stat(filepath.Join(l.Root, schema.TasksDir))
	hasCandidates := cuefile.Field(user, "candidates").Exists()
	hasTasks := slices.ContainsFunc([]string{"tasks", "datasets", "harness"}, func(name string) bool {
		return cuefile.Field(user, name).Exists()
	})
	if _, err := user.Fields(); err != nil || hasTasks || hasCandidates && noFolder == nil {
		return l.Load()
	}
	suite, def := &schema.Suite{Root: l.Root}, cuefile.Definition("#Suite")
	if !hasCandidates {
		def = def.FillPath(cue.ParsePath("candidates"), struct{}{})
	}
	if c.Decode(user, def, "", suite) && hasCandidates {
		c.checkCandidates(user, suite, true)
	}
	return suite, c.Problems.Err()
}

// CheckCandidateName rejects a name that cannot be a folder under baselines/.
func CheckCandidateName(name string) error {
	if !candidateName.MatchString(name) {
		return fmt.Errorf("candidate %q: the name is used for a folder; give --candidate one of letters, digits, spaces and _ . + @ -", name)
	}
	return nil
}
