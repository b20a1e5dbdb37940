package runner

import (
	"context"

	"evalgate/gate"
	"evalgate/internal/baseref"
	"evalgate/internal/control"
	"evalgate/internal/fileset"
	"evalgate/internal/git"
)

// edits returns what has changed in the agent since the ref that decides or, without one,
// since the commit of a baseline that had another agent. It is nil if nothing has, or git cannot tell.
func (r *runner) edits(ctx context.Context, b *bar) *gate.Edits {
	ref := b.ref
	recorded := b.Recorded().Metadata
	another := recorded.Candidate.Digest != r.metadata.Candidate.Digest
	if ref == nil && another && git.IsID(recorded.GitCommit) {
		ref = &baseref.Ref{Commit: recorded.GitCommit, Suite: r.Suite, Candidate: r.Candidate}
	}
	if ref == nil || ref.Candidate == nil || r.metadata.Control.Kind == string(gate.Identical) {
		return nil
	}
	files, _ := control.Edited(ctx, ref, r.Suite, r.Candidate) // a shallow clone may lack the commit
	settings := ref.Candidate.Differences(r.Candidate)
	if len(files)+len(settings) == 0 {
		return nil
	}
	names := fileset.RelativeAll(r.Suite.Root, files)
	return &gate.Edits{Since: ref.Commit, Files: names, Settings: append([]string{}, settings...)}
}
