package scratch

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// HoldMore reports whether folders are over an allowance, which is 0 for none.
func HoldMore(folders []string, allowance int64) bool {
	return allowance != 0 && Size(folders) > allowance
}

// Size returns how many bytes folders take up.
func Size(folders []string) (used int64) {
	for _, dir := range folders {
		_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil // it went away meanwhile
			}
			info, err := entry.Info()
			if err != nil {
				return nil
			}
			// A folder that cannot be listed would hide what is in it.
			if entry.IsDir() && info.Mode()&0o500 != 0o500 {
				chmodUnder(filepath.Dir(dir), name, info.Mode()|0o500)
			}
			used += max(info.Size(), info.Sys().(*syscall.Stat_t).Blocks*512)
			return nil
		})
	}
	return used
}

// chmodUnder changes a mode if it can, and never outside dir, though a running
// command may have put a link on the way to name.
func chmodUnder(dir, name string, mode fs.FileMode) {
	if root, err := os.OpenRoot(dir); err == nil {
		_ = root.Chmod("."+strings.TrimPrefix(name, dir), mode&fs.ModePerm)
		_ = root.Close()
	}
}
