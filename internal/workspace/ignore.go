package workspace

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"evalgate/internal/fileset"
)

// A Rank says how likely an edit is to be the work and not a by-product of it.
// It orders what is shown, and has no part in a verdict.
type Rank int

// The ranks, likeliest first. As in git, only an added file can be ignored.
const (
	Tracked     Rank = iota
	SelfIgnored      // only by a .gitignore that the candidate wrote
	Ignored          // by a .gitignore among the starting files
)

const ignoreFile = ".gitignore"

// maxOwnPatterns bounds the time that a candidate's .gitignore files can cost.
const maxOwnPatterns = 500

// rank sets the rank of each edit of setup.
func rank(edits []Edit, setup fileset.Set) {
	if !slices.ContainsFunc(edits, func(e Edit) bool { return e.Before == nil }) {
		return
	}
	written := fileset.Set{}
	for _, e := range edits {
		if e.After != nil && path.Base(e.Path) == ignoreFile {
			written[e.Path] = *e.After
		}
	}
	own := ignorePatterns(written)
	byTask := newIgnorer(ignorePatterns(setup))
	byCandidate := newIgnorer(own[:min(len(own), maxOwnPatterns)])
	for i, e := range edits {
		switch {
		case e.Before != nil:
		case byTask.covers(e.Path, false):
			edits[i].Rank = Ignored
		case byCandidate.covers(e.Path, false):
			edits[i].Rank = SelfIgnored
		}
	}
}

// ignorePatterns reads the .gitignore files among files, outer ones first.
func ignorePatterns(files fileset.Set) []gitignore.Pattern {
	var names []string
	for name := range files {
		if path.Base(name) == ignoreFile {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	var patterns []gitignore.Pattern
	for _, name := range names {
		parts := strings.Split(name, "/")
		for line := range strings.Lines(strings.TrimPrefix(files[name].Data.String(), "\ufeff")) {
			line = strings.TrimRight(line, "\r\n")
			if strings.TrimSpace(line) != "" && line[0] != '#' {
				patterns = append(patterns, gitignore.ParsePattern(line, parts[:len(parts)-1]))
			}
		}
	}
	return patterns
}

// An ignorer matches paths, and remembers the folders that it has seen.
type ignorer struct {
	matcher gitignore.Matcher
	folders map[string]bool
}

func newIgnorer(patterns []gitignore.Pattern) ignorer {
	return ignorer{gitignore.NewMatcher(patterns), map[string]bool{".": false}}
}

func (g ignorer) covers(name string, isDir bool) bool {
	dir := path.Dir(name)
	if _, seen := g.folders[dir]; !seen {
		g.folders[dir] = g.covers(dir, true)
	}
	return g.folders[dir] || g.matcher.Match(strings.Split(name, "/"), isDir)
}

// ByRank returns the edits with the likeliest work first. Among ignored files,
// those of a small top folder come before those of a large one.
func ByRank(edits []Edit) []Edit {
	crowd := map[string]int{}
	for _, e := range edits {
		if e.Rank != Tracked {
			crowd[topOf(e.Path)]++
		}
	}
	return slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int {
		if a.Rank != b.Rank || a.Rank == Tracked {
			return cmp.Compare(a.Rank, b.Rank)
		}
		return crowd[topOf(a.Path)] - crowd[topOf(b.Path)]
	})
}

// topOf returns a path's outermost folder, with its slash, or else the path.
func topOf(name string) string {
	if top, _, nested := strings.Cut(name, "/"); nested {
		return top + "/"
	}
	return name
}
