// Package sandbox starts every process that a trial runs. It decides how a
// command is confined, and leaves what may be read and written to its callers.
package sandbox

import (
	"context"
	"errors"
	"io"
	"time"
)

// A Sandbox is one way of confining commands.
type Sandbox interface {
	// Name is recorded in reports.
	Name() string

	// Denies reports whether an existing path is closed to a command, and
	// would be open if the policy listed it.
	Denies(path string, own bool) bool

	// Open returns a cell whose commands work in folders under dir.
	Open(dir string) (Cell, error)
}

// A Cell runs one command at a time. Cells cannot see one another.
type Cell interface {
	// Run returns once the command and every process it started are dead. The
	// error is for a command that could not be started, or a cancelled ctx.
	Run(ctx context.Context, c Command) (Exit, error)

	Close() error
}

// A Command is a process to start and what it may touch.
type Command struct {
	Argv    []string // Argv[0] is a path: absolute, or relative to Dir
	Dir     string
	Env     []string
	Stdin   string // a file's path; "" for no input
	Timeout time.Duration

	Write   []string // folders that it may read and write
	Read    []string // folders in the cell's Annex that it may read
	Own     bool     // whether it may read Policy.Own
	Network bool

	Stdout io.Writer `json:"-"`
	Stderr io.Writer `json:"-"` // nil to join Stdout
}

// Exit is how a command ended.
type Exit struct {
	Code     int // 128 plus the signal's number if one ended it
	TimedOut bool
	DiskFull bool // it wrote more than its allowance
	Starved  bool // it was ended with time left, since it had to wait so long for a processor
	Elapsed  time.Duration
	Waited   time.Duration // the part of Elapsed that was lost to a busy machine, and not counted against Timeout
}

// A Policy says what the commands of a sandbox may read, beside the system's
// folders and the toolchains on PATH. All paths are absolute.
type Policy struct {
	Read      []string // for every command
	Own       []string // for the candidate alone
	Private   []string // for none, whatever the other fields say
	Closed    []string // folders that are not opened with one around them, though they and their parts can be named
	Root      string   // a folder that paths lead through, as in Root/../agent: it exists even if nothing in it is open
	Offline   bool     // no command will be given the network, whatever it asks
	DiskBytes int64    // the most that one command's folders may hold; 0 for no cap
}

// ErrUnavailable means that this machine has no way to confine a command.
var ErrUnavailable = errors.New("no sandbox is available")
