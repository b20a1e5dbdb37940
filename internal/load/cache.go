package load

import (
	"path/filepath"
	"slices"
	"sync"

	"evalgate/internal/fileset"
	"evalgate/schema"
)

// A Cache keeps what a Loader has read, for one that loads the same suite
// again and again. The zero value is empty.
type Cache struct {
	folders sync.Map // taskLoaders by folder
	inline  sync.Map // taskLoaders by id, all from suite
	suite   *suiteFile
}

// Forget drops each task that is made from any of these files or folders,
// or that could take one in: a package or a glob grows by files of its own kind.
func (c *Cache) Forget(paths []string) {
	changed, holdsChange, kinds := map[string]bool{}, map[string]bool{}, map[string]bool{}
	kind := func(path string) string { return filepath.Dir(path) + "/*" + filepath.Ext(path) }
	for _, path := range paths {
		changed[path], kinds[kind(path)] = true, true
		for ; !holdsChange[path]; path = filepath.Dir(path) {
			holdsChange[path] = true
		}
	}
	outdated := func(sources []string) bool {
		return slices.ContainsFunc(sources, func(source string) bool { return holdsChange[source] || kinds[kind(source)] })
	}
	c.folders.Range(func(dir, loaded any) bool {
		if holdsChange[dir.(string)] || changed[filepath.Dir(dir.(string))] || outdated(loaded.(taskLoader).sources) {
			c.folders.Delete(dir)
		}
		return true
	})
	c.inline.Range(func(id, loaded any) bool {
		if outdated(loaded.(taskLoader).sources) {
			c.inline.Delete(id)
		}
		return true
	})
	if c.suite == nil || outdated(c.suite.sources) || slices.ContainsFunc(paths, c.suite.mayRead) {
		c.forgetSuite()
	}
}

// mayRead reports whether path could bear on the file without being among its
// sources, as cue.mod or a new match of a glob can.
func (f *suiteFile) mayRead(path string) bool {
	return !slices.ContainsFunc([]string{schema.TasksDir, schema.BaselinesDir}, func(dir string) bool {
		return fileset.Within(path, filepath.Join(f.root, dir))
	})
}

func (c *Cache) keepSuite(file *suiteFile) {
	if c != nil {
		c.suite = file
	}
}

// forgetSuite drops the suite's file, and the tasks that it declares.
func (c *Cache) forgetSuite() {
	if c != nil {
		c.suite = nil
		c.inline.Clear()
	}
}

// recall returns what was loaded from a folder. A nil Cache recalls nothing.
func (c *Cache) recall(dir string) (taskLoader, bool) {
	if c == nil {
		return taskLoader{}, false
	}
	return recallFrom(&c.folders, dir)
}

// recallInline is recall for a task that the suite's file declares.
func (c *Cache) recallInline(id string) (taskLoader, bool) {
	if c == nil {
		return taskLoader{}, false
	}
	return recallFrom(&c.inline, id)
}

func recallFrom(tasks *sync.Map, key string) (taskLoader, bool) {
	kept, _ := tasks.Load(key)
	t, ok := kept.(taskLoader)
	return t, ok
}

// keep remembers a task that loaded without a problem.
func (c *Cache) keep(t *taskLoader) {
	if c == nil || t.recalled || len(t.Problems) > 0 {
		return
	}
	kept := *t
	kept.recalled, kept.memo = true, nil
	if t.dir != "" {
		c.folders.Store(t.dir, kept)
	} else {
		c.inline.Store(t.task.ID, kept)
	}
}
