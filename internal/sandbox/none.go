package sandbox

// None confines nothing. It still ends every process that a command started,
// and keeps to the disk allowance.
type None struct{ DiskBytes int64 }

// Name implements Sandbox.
func (None) Name() string { return "none" }

// Denies implements Sandbox.
func (None) Denies(string, bool) bool { return false }

// Open implements Sandbox.
func (n None) Open(dir string) (Cell, error) {
	return openCell(setup{Dir: dir, DiskBytes: n.DiskBytes}, nil)
}
