package render

import (
	"fmt"
	"io"
	"strings"

	"evalgate/internal/evolve"
	"evalgate/internal/render/wording"
	"evalgate/internal/text"
)

// Evolution shows what became of each change that an optimiser proposed.
func Evolution(w io.Writer, r *evolve.Result) error {
	t, kept, all := newTerminal(w), 0, 0
	for _, round := range r.Rounds {
		for _, change := range round.Changes {
			if all++; change.Kept {
				kept++
			}
		}
	}
	t.headline(r.Verdict, strings.ToUpper(string(r.Verdict)),
		fmt.Sprintf("%d of %s kept, in %s and %s", kept, text.Count(all, "change"), text.Count(len(r.Rounds), "round"), text.Count(r.TrialsRun, "trial")))
	t.findings(r.Findings)
	for i, round := range r.Rounds {
		t.raw(fmt.Sprintf("\nround %d\n", i+1))
		t.block(round.Problem, "  | ")
		for n, change := range round.Changes {
			if change.Kept {
				t.linef("  kept: %s (%.12s)", change.Reason, change.Commit)
			} else {
				t.linef("  rolled back: %s", change.Reason)
				t.linef("    %s", change.Why)
			}
			for _, p := range change.Predictions {
				p.Change = n
				t.linef("    %s", prediction(p))
			}
		}
		if len(round.Dropped) > 0 {
			t.linef("  dropped, since no change lists them: %s", text.Some(round.Dropped))
		}
	}
	t.raw("\n")
	if r.Visible != nil {
		t.linef("pass@1 on the visible tasks: %s", wording.Change(r.Visible))
	}
	if r.HeldOut != nil {
		t.linef("pass@1 on the held-out tasks: %s", wording.Change(r.HeldOut))
	}
	if r.Branch != "" {
		t.linef("the kept changes are on a new branch: git log -p HEAD..%s", r.Branch)
	}
	for _, notice := range r.Notices {
		t.linef("note: %s", notice)
	}
	return t.err
}
