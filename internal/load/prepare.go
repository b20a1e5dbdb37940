package load

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"cuelang.org/go/cue"

	"evalgate/schema"
)

// applyPrepare gives the suite's prepare, which user declares, to each task that
// has none, digest and all. A Harbor task has its Dockerfile for that. Tasks are
// copied, since a Cache may hold them.
func (c *checker) applyPrepare(user cue.Value, s *schema.Suite) {
	if s.Prepare == nil || len(c.Problems) > 0 {
		return
	}
	authored, err := user.MarshalJSON()
	if err == nil {
		authored, err = canonicalJSON(map[string]json.RawMessage{"prepare": authored})
	}
	c.AddCUE(err)
	for i, task := range s.Tasks {
		if task.Prepare == nil && task.Harbor == nil {
			t := *task
			t.Prepare = s.Prepare
			t.Digest = fmt.Sprintf("sha256:%x", sha256.Sum256(fmt.Appendf(nil, "%s %s", t.Digest, authored)))
			s.Tasks[i] = &t
		}
	}
}
