// Package load reads a suite, its tasks in each format, and manifests. What it
// returns has been validated; nothing here runs a task.
package load

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/ast"

	"evalgate/internal/cuefile"
	"evalgate/internal/text"
	"evalgate/schema"
)

// FindRoot returns the folder of the suite that dir lies in.
func FindRoot(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err != nil {
		return "", err
	}
	root, found := cuefile.FindUpward(abs, schema.SuiteFile)
	if found {
		return root, nil
	}
	remedy := "pass -C with the suite's folder, or write a suite with evalgate init"
	below, _ := fs.Glob(os.DirFS(abs), "*/"+schema.SuiteFile) // the pattern is valid
	if len(below) == 1 {
		remedy = fmt.Sprintf("pass -C with the suite's folder, such as %q", filepath.Join(dir, filepath.Dir(below[0])))
	}
	return "", fmt.Errorf("no %s in %s or above it; %s", schema.SuiteFile, abs, remedy)
}

// A checker adds the checks that are particular to suites.
type checker struct{ cuefile.Checker }

// newChecker returns a checker of the named file in root.
func newChecker(root, name string) *checker {
	return &checker{cuefile.Checker{Root: root, Fallback: schema.Pos{File: name, Line: 1, Column: 1}}}
}

// A Loader reads the suite in Root.
type Loader struct {
	Root string

	// Cache, if set, spares reading and evaluating what it holds.
	Cache *Cache

	// CopyOf is the folder of the suite that this is a copy of, if it is one.
	// Repositories are found from there, and candidates' files need not exist.
	CopyOf string

	// Draft, if set, is a task's folder outside the suite, to load as if it were among the others.
	Draft string

	// NoDigests lets tasks go without their digests, each of which takes a pass over the task's files.
	NoDigests bool

	// Check, if set, adds the problems that only a verifier's implementation
	// can see. It is called from several goroutines.
	Check func(*schema.Task) schema.Problems
}

// Load reads and validates the suite and its tasks. Mistakes in the user's
// files are returned all at once, as Problems.
func (l *Loader) Load() (*schema.Suite, error) {
	c := newChecker(l.Root, schema.SuiteFile)
	file, evaluated := l.evaluateSuite(c)
	user, suite := file.value, &schema.Suite{Root: l.Root, Sources: slices.Clone(file.sources)}
	if evaluated && cuefile.Field(user, "harness").Exists() { // whose own a tasks folder may be
		c.decodeSettings(user, suite)
		c.checkCandidates(user, suite, l.CopyOf != "")
		c.checkHarness(user, suite, l.CopyOf != "")
		return l.finish(c, file, suite)
	}
	jobs := l.folderJobs(c)
	var datasets []*dataset
	rows := newChecker(l.Root, schema.SuiteFile)
	if evaluated {
		c.decodeSettings(user, suite)
		datasets = l.readDatasets(rows, user)
		jobs = append(jobs, l.inlineJobs(c, cuefile.Field(user, "tasks"))...)
	}
	count := len(jobs)
	for _, d := range datasets {
		count += len(d.Rows)
	}
	if count > schema.MaxTasks {
		return nil, fmt.Errorf("the suite has %d tasks, more than the limit of %d; split it", count, schema.MaxTasks)
	}
	for _, d := range datasets {
		l.loadDataset(rows, suite, d, user, file.sources)
	}
	c.Problems = append(c.Problems, rows.Problems...)
	l.loadTasks(c, suite, jobs, file.sources)
	if err := suite.CheckTrials(suite.Tasks, 0); err != nil && len(c.Problems) == 0 {
		c.Addf(c.Fallback, "%v", err)
	}
	if evaluated {
		c.applyImage(cuefile.Field(user, "image"), suite)
		c.applyServices(cuefile.Field(user, "services"), suite)
		c.applyPrepare(cuefile.Field(user, "prepare"), suite)
		c.checkCandidates(user, suite, l.CopyOf != "")
		if len(rows.Problems) == 0 { // or the task that a limit names may be among them
			c.checkLimitNames(user, suite.Tasks)
		}
		if count == 0 && len(c.Problems) == 0 {
			c.Addf(c.Fallback, "the suite has no tasks; add %s/<id>/task.cue or a `tasks` field", schema.TasksDir)
		}
	}
	return l.finish(c, file, suite)
}

// finish returns the suite, or its problems.
func (l *Loader) finish(c *checker, file *suiteFile, suite *schema.Suite) (*schema.Suite, error) {
	if err := c.Problems.Err(); err != nil {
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
	name := filepath.Join(l.Root, schema.SuiteFile)
	user, sources, ok := c.Evaluate(name)
	ok = ok && c.checkRows(name, user)
	if ok {
		_, err := cuefile.StructFields(user)
		if ok = err == nil; !ok {
			c.AddCUE(err)
		}
	}
	return &suiteFile{l.Root, user, append(sources, name)}, ok
}

// decodeSettings decodes all but the inline tasks and the data sets, whose tasks are
// validated one by one: that is linear in their number and gives better errors.
func (c *checker) decodeSettings(user cue.Value, suite *schema.Suite) {
	def := cuefile.Definition("#Suite")
	if new(checker).Decode(without(user, "tasks", "datasets"), def, "", suite) {
		return
	}
	// Only the original knows where its fields are, but a data set is incomplete without a row.
	c.Decode(without(user, "datasets"), def, "", suite)
}

// without returns a struct less the named fields.
func without(user cue.Value, names ...string) cue.Value {
	if !slices.ContainsFunc(names, func(name string) bool { return cuefile.Field(user, name).Exists() }) {
		return user
	}
	rest := user.Context().BuildExpr(ast.NewStruct()) //nolint:staticcheck // a new context would not know the imports
	for it, _ := user.Fields(); it.Next(); {
		if !slices.Contains(names, it.Selector().Unquoted()) {
			rest = rest.FillPath(cue.MakePath(it.Selector()), it.Value())
		}
	}
	return rest
}

// candidateName is what may name a folder under baselines/.
var candidateName = regexp.MustCompile(`^[\pL\pN_][\pL\pM\pN_.+@ -]*$`)

func (c *checker) checkCandidates(user cue.Value, suite *schema.Suite, detached bool) {
	candidates := cuefile.Field(user, "candidates")
	names := cuefile.FieldNames(candidates)
	if candidates.Kind() == cue.StructKind && len(names) == 0 {
		c.Addf(c.Pos(candidates.Pos()), "candidates is empty; add one, such as `candidates: mine: run: \"...\"`")
	}
	for _, name := range names {
		v, path := cuefile.Field(candidates, name), cuefile.Join("candidates", name)
		at := c.Pos(v.Pos())
		if !candidateName.MatchString(name) {
			c.Addf(at, "%s: the name is used for a folder; keep to letters, digits, spaces and _ . + @ -", path)
		}
		if cuefile.Field(user, "harness").Exists() {
			c.checkOutsideCandidate(v, path)
		} else if v.Kind() == cue.StructKind &&
			(cuefile.Field(v, "run").Exists() || cuefile.Field(v, "preset").Exists()) == cuefile.Field(v, "builtin").Exists() {
			c.Addf(at, "%s: give exactly one of run and builtin, or a preset", path)
		}
		candidate := suite.Candidates[name]
		if candidate == nil {
			continue
		}
		candidate.Name = name
		c.applyPreset(v, path, candidate)
		if candidate.Builtin != "" && candidate.Prepare != nil {
			c.Addf(at, "%s: a built-in has nothing to build; move prepare to a task or the suite", path)
		}
		c.checkOwnServices(cuefile.Field(v, "services"), path, suite, candidate)
		for _, file := range candidate.Files {
			if _, err := os.Stat(suite.Path(file)); err != nil && !detached {
				c.Addf(c.Pos(cuefile.Field(v, "files").Pos()),
					"%s.files: %q does not exist; paths are relative to the suite's folder", path, file)
			}
		}
		c.checkLay(v, path, suite, candidate, detached)
	}
	v := cuefile.Field(user, "default_candidate")
	if name, err := v.String(); err == nil && !slices.Contains(names, name) {
		c.Addf(c.Pos(v.Pos()), "default_candidate: no candidate %q%s", name, text.Suggest(name, names))
	}
}

// checkLimitNames rejects limits on tasks and tags that do not exist, since
// they would guard nothing.
func (c *checker) checkLimitNames(user cue.Value, tasks []*schema.Task) {
	known := map[string]map[string]bool{"tasks": {}, "tags": {}}
	for _, t := range tasks {
		known["tasks"][t.ID] = true
		for _, tag := range t.Tags {
			known["tags"][tag] = true
		}
	}
	for group, names := range known {
		limits := cuefile.Field(user, "gate", group)
		for _, name := range cuefile.FieldNames(limits) {
			if !names[name] {
				c.Addf(c.Pos(cuefile.Field(limits, name).Pos()), "gate.%s: unknown %s %q%s",
					group, strings.TrimSuffix(group, "s"), name, text.Suggest(name, slices.Collect(maps.Keys(names))))
			}
		}
	}
}
