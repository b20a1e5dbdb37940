package sandbox

func backends() []backend { return []backend{{name: "sandbox-exec", slow: true, make: New}} }

func (backend) unavailable() string { return "" }

// platformAttempts use calls that only macOS has.
var platformAttempts = []attempt{
	{"read the harness's environment", `found(b"PATH=" in procargs(harness))`, never},
	{"read another process's environment", `found(b"secret" in procargs(sleeper))`, never},
}
