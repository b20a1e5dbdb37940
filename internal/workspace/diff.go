package workspace

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"evalgate/internal/fileset"
)

// maxDiffBytes is the most text that is diffed in one file.
const maxDiffBytes = 1 << 20

// Diff returns the edits as a unified diff.
func Diff(edits []Edit) string {
	var b strings.Builder
	for _, e := range edits {
		if e.Unread {
			fmt.Fprintf(&b, "%s: too large to show, or not a regular file\n", e.Path)
			continue
		}
		from, before := side("a/"+e.Path, e.Before)
		to, after := side("b/"+e.Path, e.After)
		if bytes.Equal(before, after) {
			fmt.Fprintf(&b, "--- %s\n+++ %s\n(an empty file, or a change of mode)\n", from, to)
			continue
		}
		b.WriteString(DiffText(from, to, before, after))
	}
	return b.String()
}

func side(label string, f *fileset.File) (string, []byte) {
	switch {
	case f == nil:
		return "/dev/null", nil
	case f.Link != "":
		return label, []byte("link to " + f.Link + "\n")
	}
	return label, f.Data
}

// DiffText returns a unified diff of two contents, or a line that says why there is none.
func DiffText(from, to string, before, after []byte) string {
	for _, data := range [][]byte{before, after} {
		if len(data) > maxDiffBytes || bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data) {
			return fmt.Sprintf("%s (%d bytes) and %s (%d bytes) differ; binary or too large to show\n", from, len(before), to, len(after))
		}
	}
	return udiff.Unified(from, to, string(before), string(after))
}
