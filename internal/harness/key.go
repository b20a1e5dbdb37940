package harness

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"evalgate/internal/trial"
	"evalgate/schema"
)

// Declared hashes what the suite says of a candidate and its sandbox, with the
// candidate's files. It is the same in any checkout, and needs no working agent.
func Declared(ctx context.Context, suite *schema.Suite, spec *schema.Candidate) (string, error) {
	digest, err := Digest(ctx, suite, spec)
	return hashOf(digest, suite.Sandbox, suite.Read, suite.DiskMB, suite.Prices), err
}

// AgentKey returns the part of a trial's key that is the same for every task.
func (e *Engine) AgentKey(c *Candidate) string {
	return hashOf(c.Info.Digest, e.suite.Sandbox, e.suite.Read, e.suite.DiskMB, e.suite.Prices, e.box.Name(), schema.Platform)
}

// Key returns the identity of a candidate's trials of a task that has been prepared.
func (e *Engine) Key(c *Candidate, task *schema.Task) trial.Key {
	image := ""
	if task.Image != nil {
		image = e.Images()[task.Image.Ref]
	}
	return trial.Key{Agent: hashOf(e.AgentKey(c), task.ID, task.Digest, image), Judge: task.Digest}
}

func hashOf(values ...any) string {
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(values) // all are plain data
	return fmt.Sprintf("%x", h.Sum(nil))
}
