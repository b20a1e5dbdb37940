package control

import (
	"path/filepath"
	"slices"

	"evalgate/internal/baseref"
	"evalgate/schema"
)

// Among returns those of some absolute paths that are part of the agent, as a ref has it or as other is.
// top is the folder of the repository, all of which counts if the agent runs in no sandbox.
func Among(paths []string, top string, ref *baseref.Ref, suite *schema.Suite, other *schema.Candidate) []string {
	was := ref.Candidate
	own := (&tree{suite: suite}).paths(slices.Concat(was.Files, was.Read, other.Files, other.Read, ref.Suite.Read, suite.Read))
	if suite.Sandbox == schema.NoSandbox {
		own = []string{top}
	}
	return under(visibleIn(ref, suite)(slices.Clone(paths)), own)
}

// Names returns absolute paths as they are written from the suite's folder.
func Names(suite *schema.Suite, paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i], _ = filepath.Rel(suite.Root, path) // both are absolute
	}
	return names
}
