package schema

import (
	"time"

	"evalgate/internal/fileset"
)

// The scripts of a Harbor task.
const (
	HarborTest     = "test.sh"
	HarborSolution = "solve.sh"
)

// Harbor is what a task in Harbor's format has in place of starting files and verifiers.
type Harbor struct {
	Tests, Solution fileset.Set // Solution is empty if there is no reference
	Upload          fileset.Set // to copy into the working directory before the candidate starts
	Network         bool
	AgentOffline    bool   // whether only the tests may have it
	Workdir         string // "" for the image's
	StorageMB       int64
	Env             map[string]string // for every command
	Ignored         []string          // the keys and files that have no effect, sorted

	Agent, Verifier, Solver HarborPhase
}

// A HarborPhase says how one of a Harbor task's commands runs.
type HarborPhase struct {
	User    string // "" for the image's
	Env     map[string]string
	Timeout time.Duration // for the agent, 0 stands for the candidate's own
}
