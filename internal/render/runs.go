package render

import (
	"io"
	"strconv"

	"evalgate/internal/store"
)

// Runs lists stored runs.
func Runs(w io.Writer, runs []store.Summary) error {
	t := newTerminal(w)
	if len(runs) == 0 {
		t.linef("no run is stored; make one with: evalgate run")
		return t.err
	}
	rows := make([][]string, len(runs))
	for i, r := range runs {
		rows[i] = []string{r.ID, r.Command, r.Candidate, string(r.State), string(r.Verdict), strconv.Itoa(r.Trials)}
	}
	t.table(5, []string{"run", "command", "candidate", "state", "verdict", "trials"}, rows)
	return t.err
}
