package workspace

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"evalgate/internal/fileset"
	"evalgate/internal/text"
)

// maxDiffBytes is the most text that is diffed in one file.
const maxDiffBytes = 1 << 20

// maxIgnoredBytes is the room in a diff for files that the task's .gitignore covers.
const maxIgnoredBytes = 8 << 10

// Diff returns the edits as a unified diff, by rank. Ignored files that find no room are counted.
func Diff(edits []Edit) string {
	var b strings.Builder
	var tops []string
	room, left := maxIgnoredBytes, 0
	for _, e := range ByRank(edits) {
		if e.Rank == Ignored {
			const header = 64
			size := header + len(e.Path) + e.After.Data.Len()
			if e.Unread || size > room {
				tops = append(tops, topOf(e.Path))
				left++
				continue
			}
			room -= size
		}
		b.WriteString(e.diff())
	}
	if left > 0 {
		fmt.Fprintf(&b, "not shown: %s that .gitignore covers (%s)\n",
			text.Count(left, "added file"), text.Some(slices.Compact(tops)))
	}
	return b.String()
}

func (e Edit) diff() string {
	if e.Unread {
		return e.Path + ": too large to show, or not a regular file\n"
	}
	from, before := side("a/"+e.Path, e.Before)
	to, after := side("b/"+e.Path, e.After)
	if before.Equal(after) {
		return fmt.Sprintf("--- %s\n+++ %s\n(an empty file, or a change of mode)\n", from, to)
	}
	if max(before.Len(), after.Len()) > maxDiffBytes {
		return notShown(from, to, before.Len(), after.Len())
	}
	return DiffText(from, to, before.Bytes(), after.Bytes())
}

func side(label string, f *fileset.File) (string, fileset.Content) {
	switch {
	case f == nil:
		return "/dev/null", fileset.Content{}
	case f.Link != "":
		return label, fileset.Text("link to " + f.Link + "\n")
	}
	return label, f.Data
}

// DiffText returns a unified diff of two contents, or a line that says why there is none.
func DiffText(from, to string, before, after []byte) string {
	for _, data := range [][]byte{before, after} {
		if len(data) > maxDiffBytes || bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data) {
			return notShown(from, to, len(before), len(after))
		}
	}
	return udiff.Unified(from, to, string(before), string(after))
}

func notShown(from, to string, before, after int) string {
	return fmt.Sprintf("%s (%d bytes) and %s (%d bytes) differ; binary or too large to show\n", from, before, to, after)
}
