package git

import (
	"os"
	"path/filepath"
)

// A Twin is another work tree of a repository around some folder.
type Twin struct {
	Top string // with links resolved
	Of  string // the top of the work tree that the folder is in
}

// Twins returns the other work trees, main and linked, of each repository
// around Dir. It works without the git program.
func (r Repo) Twins() (twins []Twin) {
	for _, s := range r.stores() {
		var pointers []string // the .git of each work tree
		if filepath.Base(s.common) == ".git" {
			pointers = append(pointers, s.common)
		}
		linked, _ := os.ReadDir(filepath.Join(s.common, "worktrees"))
		for _, entry := range linked {
			dir := filepath.Join(s.common, "worktrees", entry.Name())
			pointers = append(pointers, follow(dir, filepath.Join(dir, "gitdir"), ""))
		}
		own, _ := filepath.EvalSymlinks(filepath.Dir(s.pointer))
		for _, pointer := range pointers {
			top, err := filepath.EvalSymlinks(filepath.Dir(pointer))
			if err == nil && top != own {
				twins = append(twins, Twin{Top: top, Of: own})
			}
		}
	}
	return twins
}
