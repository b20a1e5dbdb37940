package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Pos is a place in a user's file. Line is 0 for a whole file or folder.
type Pos struct {
	File         string // relative to the suite's folder
	Line, Column int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// A Problem is one mistake in a user's file.
type Problem struct {
	Pos     Pos
	Message string
}

// Problems is the error for invalid input: every mistake found, one a line.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.Pos.String() + ": " + p.Message
	}
	return strings.Join(lines, "\n")
}

// Err returns the problems in file order without repeats, or nil for none.
func (ps Problems) Err() error {
	if len(ps) == 0 {
		return nil
	}
	slices.SortStableFunc(ps, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column, cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(ps)
}
