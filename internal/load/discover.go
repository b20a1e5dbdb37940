package load

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"cuelang.org/go/cue"
	"golang.org/x/sync/errgroup"

	"evalgate/internal/cuefile"
	"evalgate/internal/fileset"
	"evalgate/schema"
)

// A taskJob loads one task, or nothing from a folder that holds only litter.
type taskJob func(*taskLoader)

func (l *Loader) folderJobs(c *checker) []taskJob {
	dir := filepath.Join(l.Root, schema.TasksDir)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		c.Addf(schema.Pos{File: schema.TasksDir}, "%v", err)
	}
	var jobs []taskJob
	if l.Draft != "" {
		jobs = append(jobs, func(t *taskLoader) { t.loadFolder(l.Draft) })
	}
	for _, e := range entries {
		folder := filepath.Join(dir, e.Name())
		switch {
		case fileset.IsLitter(e.Name()):
		case e.Name() == "task.cue" || e.Name() == "task.json":
			c.Addf(schema.Pos{File: c.Relative(folder)}, "a task needs a folder of its own; move this to %s/<id>/%s",
				schema.TasksDir, e.Name())
		case e.IsDir() || e.Type()&fs.ModeSymlink != 0:
			jobs = append(jobs, func(t *taskLoader) {
				if recalled, ok := l.Cache.recall(folder); ok {
					*t = recalled
				} else {
					t.loadFolder(folder)
				}
			})
		}
	}
	return jobs
}

func (l *Loader) inlineJobs(c *checker, tasks cue.Value) []taskJob {
	if !tasks.Exists() {
		return nil
	}
	it, err := cuefile.StructFields(tasks)
	if err != nil {
		if !c.Explain(tasks, cuefile.Definition("#Suite").LookupPath(cue.MakePath(cue.Str("tasks").Optional())), "tasks") {
			c.AddCUE(err)
		}
		return nil
	}
	var jobs []taskJob
	var graph sync.Mutex // the tasks share the parts of their file that CUE has yet to evaluate
	for it.Next() {
		id, v := it.Selector().Unquoted(), it.Value()
		jobs = append(jobs, func(t *taskLoader) {
			graph.Lock()
			defer graph.Unlock()
			if recalled, ok := l.Cache.recallInline(id); ok {
				*t = recalled
			} else {
				t.loadCUE(id, v, cuefile.Join("tasks", id))
			}
		})
	}
	return jobs
}

// loadTasks runs the jobs in parallel. Invalid tasks are kept in the suite,
// so that a limit which names one is not reported as a second mistake.
func (l *Loader) loadTasks(c *checker, suite *schema.Suite, jobs []taskJob, suiteFiles []string) {
	loaders, shared := make([]taskLoader, len(jobs)), new(memo)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, job := range jobs {
		group.Go(func() error {
			l.runJob(&loaders[i], c, shared, suiteFiles, job)
			l.Cache.keep(&loaders[i])
			return nil
		})
	}
	_ = group.Wait()   // jobs report through their problems
	var inline repeats // a comprehension makes its mistakes in every task
	for _, t := range loaders {
		if t.dir == "" {
			inline.add(strconv.Quote(t.task.ID), t.Problems)
		} else {
			c.Problems = append(c.Problems, t.Problems...)
		}
		suite.Sources = append(suite.Sources, t.sources...)
		if t.task != nil {
			suite.Tasks = append(suite.Tasks, t.task)
		}
	}
	c.Problems = append(c.Problems, inline.problems("task")...)
	slices.SortStableFunc(suite.Tasks, func(a, b *schema.Task) int { return cmp.Compare(a.ID, b.ID) })
	for i, t := range suite.Tasks {
		if i > 0 && suite.Tasks[i-1].ID == t.ID {
			c.Addf(t.Pos, "duplicate task id %q, also declared at %s; rename one", t.ID, suite.Tasks[i-1].Pos)
		}
	}
	if len(suite.Tasks) == 0 && len(jobs) > 0 && len(c.Problems) == 0 {
		c.Addf(schema.Pos{File: schema.TasksDir}, "the suite has no tasks; add %s/<id>/task.cue", schema.TasksDir)
	}
}

// runJob has t load one task, and checks it.
func (l *Loader) runJob(t *taskLoader, c *checker, shared *memo, suiteFiles []string, job taskJob) {
	t.checker = checker{cuefile.Checker{Root: c.Root, Fallback: c.Fallback}}
	t.origin, t.memo = cmp.Or(l.CopyOf, l.Root), shared
	job(t)
	if t.recalled || t.task == nil {
		return
	}
	t.task.Origins = t.origins(suiteFiles)
	if t.authored != nil && !l.NoDigests { // not in the job, which may hold a lock
		var err error
		t.task.Digest, err = digest(t.task, t.withheld, t.authored)
		t.AddCUE(err)
	}
	t.authored = nil
	if len(t.Problems) == 0 && l.Check != nil {
		t.Problems = l.Check(t.task)
	}
}

// origins lists what the task was made from. suiteFiles are those of the suite's own CUE.
func (t *taskLoader) origins(suiteFiles []string) []string {
	if t.dir != "" {
		return append(slices.Clip(t.sources), t.dir)
	}
	return append(slices.Clip(suiteFiles), t.sources...)
}

// loadFolder loads tasks/<id>/.
func (t *taskLoader) loadFolder(dir string) {
	t.dir, t.Fallback = dir, schema.Pos{File: t.Relative(dir)}
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Addf(t.Fallback, "%v", err)
		return
	}
	var taskFiles []string
	for _, e := range entries {
		t.entries = append(t.entries, e.Name())
		if strings.TrimSuffix(strings.TrimSuffix(e.Name(), ".cue"), ".json") == "task" && e.Name() != "task" {
			taskFiles = append(taskFiles, filepath.Join(dir, e.Name()))
		}
	}
	if slices.Contains(t.entries, harborFile) {
		if len(taskFiles) > 0 {
			t.Addf(t.Fallback, "the folder holds both %s and %s; remove one", filepath.Base(taskFiles[0]), harborFile)
		}
		t.loadHarbor()
		return
	}
	switch len(taskFiles) {
	case 0:
		if files, err := fileset.Read(dir, "."); len(files) > 0 || err != nil {
			t.Addf(t.Fallback, "the folder holds files but no task.cue or task.json; add one, or move the folder out of %s/",
				schema.TasksDir)
		}
	case 1:
		t.loadFile(taskFiles[0])
	default:
		t.Addf(t.Fallback, "the folder holds both task.cue and task.json; remove one")
	}
}

func (t *taskLoader) loadFile(name string) {
	id := filepath.Base(t.dir)
	t.Fallback = schema.Pos{File: t.Relative(name), Line: 1, Column: 1}
	t.task = &schema.Task{ID: id, Pos: t.Fallback}
	user, sources, ok := t.Evaluate(name)
	t.sources = sources
	switch {
	case !ok:
	case filepath.Ext(name) == ".json":
		t.loadJSON(user)
	default:
		t.loadCUE(id, user, "")
	}
}
