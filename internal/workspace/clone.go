package workspace

import (
	"os"
	"strconv"
	"sync"
	"sync/atomic"

	"evalgate/internal/fileset"
)

// minCloneBytes is the size under which writing a file costs no more than cloning it.
const minCloneBytes = 64 << 10

// Templates holds one copy on disk of each large starting file, for workspaces
// to clone. A clone shares blocks with it only until either is written.
type Templates struct {
	Dir string // on the workspaces' file system, and out of every trial's reach

	files       sync.Map // a file's content to a func() string
	count       atomic.Int64
	unsupported atomic.Bool
}

// clone makes name a reflink of f, and reports whether it could. A nil Templates never can.
func (t *Templates) clone(name string, f fileset.File) bool {
	if t == nil || f.Data.Len() < minCloneBytes || t.unsupported.Load() {
		return false
	}
	template, _ := t.files.LoadOrStore(f.Data, sync.OnceValue(func() string {
		template := t.Dir + "/template" + strconv.FormatInt(t.count.Add(1), 10)
		if f.Data.WriteFile(template, 0o600) != nil {
			return ""
		}
		return template
	}))
	if reflink(template.(func() string)(), name) != nil || os.Chmod(name, mode(f)) != nil {
		t.unsupported.Store(true)
		_ = os.Remove(name)
		return false
	}
	return true
}

func mode(f fileset.File) os.FileMode {
	if f.Exec {
		return 0o755
	}
	return 0o644
}
