package schema

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"

	"evalgate/internal/text"
)

// MaxTasks is the most tasks that a suite may hold.
const MaxTasks = 100_000

// FindRoot returns the folder of the suite that dir lies in.
func FindRoot(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err != nil {
		return "", err
	}
	root, found := findUpward(abs, SuiteFile)
	if !found {
		return "", fmt.Errorf("no %s in %s or above it; pass -C with the suite's folder, or write a suite with evalgate init", SuiteFile, abs)
	}
	return root, nil
}

// A Loader reads the suite in Root.
type Loader struct {
	Root string

	// Cache, if set, spares reading and evaluating what it holds.
	Cache *Cache

	// CopyOf is the folder of the suite that this is a copy of, if it is one.
	// Repositories are found from there, and candidates' files need not exist.
	CopyOf string

	// Check, if set, adds the problems that only a verifier's implementation
	// can see. It is called from several goroutines.
	Check func(*Task) Problems
}

// Load reads and validates the suite and its tasks. Mistakes in the user's
// files are returned all at once, as Problems.
func (l *Loader) Load() (*Suite, error) {
	c := &checker{root: l.Root, fallback: Pos{SuiteFile, 1, 1}}
	file, evaluated := l.evaluateSuite(c)
	user, suite := file.value, &Suite{Root: l.Root, Sources: slices.Clone(file.sources)}
	jobs := l.folderJobs(c)
	if evaluated {
		if def := definition("#Suite"); !new(checker).decode(withoutTasks(user), def, "", suite) {
			c.decode(user, def, "", suite) // only the original knows where its fields are
		}
		jobs = append(jobs, l.inlineJobs(c, field(user, "tasks"))...)
	}
	if len(jobs) > MaxTasks {
		return nil, fmt.Errorf("the suite has %d tasks, more than the limit of %d; split it", len(jobs), MaxTasks)
	}
	l.loadTasks(c, suite, jobs)
	if err := suite.CheckTrials(suite.Tasks, 0); err != nil && len(c.problems) == 0 {
		c.addf(c.fallback, "%v", err)
	}
	if evaluated {
		c.applyImage(field(user, "image"), suite)
		c.checkCandidates(user, suite, l.CopyOf != "")
		c.checkLimitNames(user, suite.Tasks)
		if len(jobs) == 0 && len(c.problems) == 0 {
			c.addf(c.fallback, "the suite has no tasks; add %s/<id>/task.cue or a `tasks` field", TasksDir)
		}
	}
	if err := c.problems.err(); err != nil {
		l.Cache.forgetSuite() // the caller never learns its sources, so could not report their changes
		return nil, err
	}
	l.Cache.keepSuite(file)
	slices.Sort(suite.Sources)
	suite.Sources = slices.Compact(suite.Sources)
	return suite, nil
}

// A suiteFile is evalgate.cue, evaluated.
type suiteFile struct {
	root    string
	value   cue.Value
	sources []string // the file itself among them
}

func (l *Loader) evaluateSuite(c *checker) (file *suiteFile, ok bool) {
	if l.Cache != nil && l.Cache.suite != nil {
		return l.Cache.suite, true
	}
	name := filepath.Join(l.Root, SuiteFile)
	user, sources, ok := c.evaluate(name)
	ok = ok && c.checkRows(name, user)
	if ok {
		_, err := structFields(user)
		if ok = err == nil; !ok {
			c.addCUE(err)
		}
	}
	return &suiteFile{l.Root, user, append(sources, name)}, ok
}

// withoutTasks leaves out the inline tasks, which are validated one by one:
// that is linear in their number and gives better errors.
func withoutTasks(user cue.Value) cue.Value {
	if !field(user, "tasks").Exists() {
		return user
	}
	rest := user.Context().CompileString("{}") //nolint:staticcheck // a new context would not know the suite's imports
	for it, _ := user.Fields(); it.Next(); {
		if it.Selector().Unquoted() != "tasks" {
			rest = rest.FillPath(cue.MakePath(it.Selector()), it.Value())
		}
	}
	return rest
}

// candidateName is what may name a folder under baselines/.
var candidateName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.+@ -]*$`)

func (c *checker) checkCandidates(user cue.Value, suite *Suite, detached bool) {
	candidates := field(user, "candidates")
	names := fieldNames(candidates)
	if candidates.Kind() == cue.StructKind && len(names) == 0 {
		c.addf(c.pos(candidates.Pos()), "candidates is empty; add one, such as `candidates: mine: run: \"...\"`")
	}
	for _, name := range names {
		v, path := field(candidates, name), join("candidates", name)
		at := c.pos(v.Pos())
		if !candidateName.MatchString(name) {
			c.addf(at, "%s: the name is used for a folder; keep to letters, digits, spaces and _ . + @ -", path)
		}
		if v.Kind() == cue.StructKind && (field(v, "run").Exists() || field(v, "preset").Exists()) == field(v, "builtin").Exists() {
			c.addf(at, "%s: give exactly one of run and builtin, or a preset", path)
		}
		candidate := suite.Candidates[name]
		if candidate == nil {
			continue
		}
		candidate.Name = name
		c.applyPreset(v, path, candidate)
		for _, file := range candidate.Files {
			if _, err := os.Stat(suite.Path(file)); err != nil && !detached {
				c.addf(c.pos(field(v, "files").Pos()), "%s.files: %q does not exist; paths are relative to the suite's folder", path, file)
			}
		}
		c.checkLay(v, path, suite, candidate, detached)
	}
	v := field(user, "default_candidate")
	if name, err := v.String(); err == nil && !slices.Contains(names, name) {
		c.addf(c.pos(v.Pos()), "default_candidate: no candidate %q%s", name, text.Suggest(name, names))
	}
}

// Path resolves a path that is absolute, under ~/ or relative to the suite's folder.
func (s *Suite) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(s.Root, name)
}

// checkLimitNames rejects limits on tasks and tags that do not exist, since
// they would guard nothing.
func (c *checker) checkLimitNames(user cue.Value, tasks []*Task) {
	known := map[string]map[string]bool{"tasks": {}, "tags": {}}
	for _, t := range tasks {
		known["tasks"][t.ID] = true
		for _, tag := range t.Tags {
			known["tags"][tag] = true
		}
	}
	for group, names := range known {
		limits := field(user, "gate", group)
		for _, name := range fieldNames(limits) {
			if !names[name] {
				c.addf(c.pos(field(limits, name).Pos()), "gate.%s: unknown %s %q%s",
					group, strings.TrimSuffix(group, "s"), name, text.Suggest(name, slices.Collect(maps.Keys(names))))
			}
		}
	}
}
