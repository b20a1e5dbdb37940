package schema

import (
	"path/filepath"
	"slices"
	"sync"
)

// A Cache keeps the task folders that a Loader has read, for one that loads
// the same suite again and again. The zero value is empty.
type Cache struct{ folders sync.Map }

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
	c.folders.Range(func(dir, loaded any) bool {
		if holdsChange[dir.(string)] || changed[filepath.Dir(dir.(string))] ||
			slices.ContainsFunc(loaded.(taskLoader).sources, func(source string) bool { return holdsChange[source] || kinds[kind(source)] }) {
			c.folders.Delete(dir)
		}
		return true
	})
}

// recall returns what was loaded from a folder. A nil Cache recalls nothing.
func (c *Cache) recall(dir string) (taskLoader, bool) {
	if c != nil {
		if loaded, ok := c.folders.Load(dir); ok {
			return loaded.(taskLoader), true
		}
	}
	return taskLoader{}, false
}

// keep remembers a folder that loaded without a problem.
func (c *Cache) keep(t *taskLoader) {
	if c != nil && t.dir != "" && len(t.problems) == 0 {
		kept := *t
		kept.recalled = true
		c.folders.Store(t.dir, kept)
	}
}
