package sandbox

// SelfPath returns a path by which this program can be started again.
func SelfPath() (string, error) { return selfPath() }
