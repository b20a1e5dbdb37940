package workspace

import "evalgate/internal/fileset"

// Compare returns how after differs from before, sorted by path.
func Compare(before, after fileset.Set) (edits []Edit) {
	for _, name := range before.With(after).Paths() {
		edit := Edit{Path: name}
		if f, ok := before[name]; ok {
			edit.Before = &f
		}
		if f, ok := after[name]; ok {
			edit.After = &f
		}
		if edit.Before == nil || edit.After == nil || !edit.Before.Equal(*edit.After) {
			edits = append(edits, edit)
		}
	}
	rank(edits, before)
	return edits
}
