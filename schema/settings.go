package schema

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"cuelang.org/go/cue"

	"evalgate/internal/text"
)

// LoadSettings is Load for the commands that only read reports. It also takes
// a suite that holds just settings, for results that were made elsewhere. Such
// a suite has no Tasks and may have no Candidates.
func (l *Loader) LoadSettings() (*Suite, error) {
	c := &checker{root: l.Root, fallback: Pos{SuiteFile, 1, 1}}
	user, _, ok := c.evaluate(filepath.Join(l.Root, SuiteFile))
	if !ok {
		return nil, c.problems.err()
	}
	// Without candidates, a tasks folder is another harness's.
	_, noFolder := os.Stat(filepath.Join(l.Root, TasksDir))
	hasCandidates := field(user, "candidates").Exists()
	if _, err := user.Fields(); err != nil || field(user, "tasks").Exists() || hasCandidates && noFolder == nil {
		return l.Load()
	}
	suite, def := &Suite{Root: l.Root}, definition("#Suite")
	if !hasCandidates {
		def = def.FillPath(cue.ParsePath("candidates"), struct{}{})
	}
	if c.decode(user, def, "", suite) && hasCandidates {
		c.checkCandidates(user, suite, true)
	}
	return suite, c.problems.err()
}

// CheckLimitsApply rejects limits on tasks and tags that none of the reports
// has, since they would guard nothing. Load does that for a suite with tasks.
func (s *Suite) CheckLimitsApply(reports ...*Report) error {
	if len(s.Tasks) > 0 {
		return nil
	}
	var ids, tags []string
	for _, r := range reports {
		for _, t := range r.Tasks {
			ids, tags = append(ids, t.TaskID), append(tags, t.Tags...)
		}
	}
	return errors.Join(checkKnown("task", s.Gate.Tasks, ids), checkKnown("tag", s.Gate.Tags, tags))
}

func checkKnown(kind string, limits map[string]TaskLimits, known []string) error {
	slices.Sort(known)
	for _, name := range slices.Sorted(maps.Keys(limits)) {
		if _, found := slices.BinarySearch(known, name); !found {
			return fmt.Errorf("%s: gate.%ss: the report has no %s %q%s", SuiteFile, kind, kind, name, text.Suggest(name, known))
		}
	}
	return nil
}

// CheckCandidateName rejects a name that cannot be a folder under baselines/.
func CheckCandidateName(name string) error {
	if !candidateName.MatchString(name) {
		return fmt.Errorf("candidate %q: the name is used for a folder; give --candidate one of letters, digits, spaces and _ . + @ -", name)
	}
	return nil
}
