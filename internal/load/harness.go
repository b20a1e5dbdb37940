package load

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cuelang.org/go/cue"
	"github.com/bmatcuk/doublestar/v4"

	"evalgate/internal/cuefile"
	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/outside"
	"evalgate/schema"
)

// The fields that are about evalgate's own trials, of which a suite with a harness has none.
var (
	notWithHarness   = []string{"tasks", "datasets", "image", "services", "prepare", "sandbox", "read", "disk_mb"}
	harnessCandidate = []string{"files", "env", "vars", "model", "meta"}
)

// checkHarness validates the harness of the suite's file, user, and finds its files.
func (c *checker) checkHarness(user cue.Value, suite *schema.Suite, detached bool) {
	for _, name := range notWithHarness {
		if v := cuefile.Field(user, name); v.Exists() {
			c.Addf(c.Pos(v.Pos()), "%s: the harness makes the trials, outside any sandbox; remove this or harness", name)
		}
	}
	h, at := suite.Harness, c.Pos(cuefile.Field(user, "harness").Pos())
	switch {
	case len(c.Problems) > 0:
		return
	case h.Preset == "" && (h.Run.String() == "" || h.Format == "" || h.Files == nil):
		c.Addf(at, "harness: give a preset, or else run, format and files")
		return
	case h.Preset != "" && h.Format != "":
		c.Addf(at, "harness: preset %q knows its format; remove format", h.Preset)
		return
	}
	suite.Sandbox = schema.NoSandbox
	config := outside.ReadConfig(h, suite.Root)
	patterns := append(harnessPatterns(suite), configPatterns(suite, config)...)
	for _, pattern := range patterns {
		if !filepath.IsLocal(pattern) || !doublestar.ValidatePattern(pattern) {
			c.Addf(at, "harness: %q is no path or glob inside the suite's folder; "+
				"correct it, or move %s up to a folder that holds it", pattern, schema.SuiteFile)
			return
		}
	}
	used, err := findHarnessFiles(suite, patterns)
	if err != nil {
		c.Addf(at, "harness: %v", err)
	}
	shareConfig(suite, config, used)
	for _, pattern := range h.Files {
		if !used[filepath.Clean(pattern)] && !detached {
			c.Addf(at, "harness.files: %q has no file that is not ignored or a candidate's; "+
				"paths are relative to the suite's folder", pattern)
		}
	}
	if len(used) == 0 && h.Files == nil && !detached {
		c.Addf(at, "harness: none of its files were found; name the tasks in args, or list them in files")
	}
}

// checkOutsideCandidate refuses what a candidate cannot have if a harness runs it.
func (c *checker) checkOutsideCandidate(user cue.Value, name string) {
	for _, field := range cuefile.FieldNames(user) {
		if !slices.Contains(harnessCandidate, field) {
			c.Addf(c.Pos(cuefile.Field(user, field).Pos()), "%s.%s: the harness runs the agent, so a candidate has only %s",
				name, field, strings.Join(harnessCandidate, ", "))
		}
	}
	if first, _ := cuefile.Field(user, "files").List(); !first.Next() {
		c.Addf(c.Pos(user.Pos()), "%s: list the agent's own files and folders in files", name)
	}
}

// harnessPatterns returns the globs of the harness's files.
func harnessPatterns(suite *schema.Suite) (patterns []string) {
	h := suite.Harness
	var usual struct{ Settings, Tasks []string }
	_ = cuefile.Field(cuefile.Definition("#HarnessFiles"), h.Preset).Decode(&usual) // with no preset there are none
	for _, pattern := range h.Files {
		patterns = append(patterns, filepath.Clean(pattern))
	}
	for _, arg := range h.Args {
		name, _, _ := strings.Cut(strings.ReplaceAll(arg, "::", "@"), "@") // as in test_a.py::test_b and task.py@name
		if _, err := os.Stat(suite.Path(name)); err == nil && name != "" && h.Files == nil {
			patterns = append(patterns, filepath.Clean(name))
		}
	}
	if patterns == nil {
		patterns = usual.Tasks
	}
	if h.Preset == "inspect" && h.Files == nil {
		patterns = append(patterns, outside.ReadProject(context.Background(), suite.Root).InspectFiles()...)
	}
	return append(patterns, usual.Settings...)
}

// findHarnessFiles fills in the harness's Sums and Origins, and returns the patterns that had a file.
func findHarnessFiles(suite *schema.Suite, patterns []string) (used map[string]bool, err error) {
	h, ignored := suite.Harness, git.Repo{Dir: suite.Root}.Ignored(context.Background())
	own := []string{schema.SuiteFile, schema.BaselinesDir, schema.StateDir}
	skip := func(e fileset.Entry) bool {
		return fileset.Litter(e) || fileset.IsLog(e.Name()) || e.Name() == ".git" ||
			slices.Contains(own, e.Rel) || e.IsDir() && fileset.IsEnvironment(e.Path)
	}
	used, h.Sums = map[string]bool{}, map[string]string{}
	return used, fileset.Walker{Skip: skip}.Walk(suite.Root, func(e fileset.Entry) error {
		claims := claimsOn(suite, e.Rel, patterns)
		if claims != nil && (ignored[e.Path] || !e.IsDir()) {
			h.Origins = append(h.Origins, e.Path)
		}
		switch {
		case ignored[e.Path] && e.IsDir():
			return fs.SkipDir
		case ignored[e.Path], e.IsDir(), claims == nil:
			return nil
		}
		for _, pattern := range claims {
			used[pattern] = true
		}
		return addHarnessFile(suite, e)
	})
}

// claimsOn returns the patterns that name a file, or a folder above it, more narrowly than any candidate does.
func claimsOn(suite *schema.Suite, name string, patterns []string) (claims []string) {
	isIt := func(file string) bool { return suite.Path(file) == suite.Path(name) }
	for _, candidate := range suite.Candidates {
		if slices.ContainsFunc(candidate.Files, isIt) {
			return nil
		}
	}
	for _, pattern := range patterns {
		if pattern == name || doublestar.MatchUnvalidated(pattern, name) {
			claims = append(claims, pattern)
		}
	}
	if name == "." {
		return claims
	}
	return append(claims, claimsOn(suite, filepath.Dir(name), patterns)...)
}

// addHarnessFile hashes a file, whatever its line ends are, or a link with what it leads to.
func addHarnessFile(suite *schema.Suite, e fileset.Entry) error {
	target, _ := os.Readlink(e.Path)
	var data []byte
	if info, err := os.Stat(e.Path); err == nil && info.Mode().IsRegular() {
		data, err = os.ReadFile(e.Path)
		if err != nil {
			return err
		}
	}
	sum := sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	suite.Harness.Sums[e.Rel] = fmt.Sprintf("%s %x", target, sum)
	suite.Sources = append(suite.Sources, e.Path)
	return nil
}
