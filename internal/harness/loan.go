package harness

import (
	"context"
	"fmt"
	"os"
	"strings"

	"evalgate/internal/lend"
	"evalgate/internal/sandbox"
	"evalgate/schema"
)

// lendable reports whether this machine's copy of a candidate's program may stand in for one that an image lacks.
func lendable(spec *schema.Candidate) bool {
	return spec.Preset != "" && spec.Program != "" && !strings.Contains(spec.Program, "/")
}

// lend has the candidate's containers of an image given this machine's copy of its program.
func (e *Engine) lend(ctx context.Context, c imageBox, spec *schema.Candidate) error {
	dir, err := os.MkdirTemp(e.dir, "loan")
	if err != nil {
		return err
	}
	run := func(binds []sandbox.Bind, script string, args ...string) (string, error) {
		return e.askImage(ctx, c.Lend(binds), script, args...)
	}
	loan, err := lend.To(ctx, lend.Image{Architecture: c.image.Architecture, Run: run}, spec.Program, dir)
	if err != nil {
		remedy := "install it in the image"
		if spec.Install != "" {
			remedy += " with `" + spec.Install + "`"
		}
		return fmt.Errorf("its image lacks %s, and this machine's cannot be mounted in it: %w; %s", spec.Program, err, remedy)
	}
	e.images.loans.Store(c.image.ID, loan)
	return nil
}

// loan returns what is lent to the image with that id, or nil.
func (i *images) loan(id string) *lend.Loan {
	stored, _ := i.loans.Load(id)
	loan, _ := stored.(*lend.Loan)
	return loan
}

// containedProgram is a candidate's program as the episode's container finds it.
func (t *episode) containedProgram(spec *schema.Candidate) string {
	t.images.mu.Lock()
	defer t.images.mu.Unlock()
	if loan := t.images.loan(t.images.found[t.image.Ref].ID); loan != nil && lendable(spec) {
		return loan.Program
	}
	return programInImage(t.suite, spec)
}
