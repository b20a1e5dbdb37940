package load

import (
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
	authored, err := authoredJSON("prepare", user)
	c.AddCUE(err)
	for i, task := range s.Tasks {
		if task.Prepare == nil && task.Harbor == nil {
			s.Tasks[i] = inheriting(task, fmt.Appendf(nil, "%s %s", task.Digest, authored))
			s.Tasks[i].Prepare = s.Prepare
		}
	}
}
