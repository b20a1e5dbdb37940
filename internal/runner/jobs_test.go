package runner

import (
	"testing"

	"evalgate/schema"
)

func TestDefaultJobs(t *testing.T) {
	const gib = 1 << 30
	online := schema.Candidate{Network: true}
	timed := schema.Gate{Tags: map[string]schema.TaskLimits{"chat": {Limits: schema.Limits{MaxP95LatencyRatio: 2}}}}
	harnessed, tight := schema.Suite{Harness: &schema.Harness{}}, schema.Suite{Budget: schema.Budget{Trials: 3}}
	for name, c := range map[string]struct {
		candidate schema.Candidate
		suite     schema.Suite
		image     *schema.Image
		asked     int
		memory    int64
		want      int
	}{
		"a script":              {memory: 64 * gib, want: 2},
		"the network":           {candidate: online, memory: 64 * gib, want: 16},
		"a preset":              {candidate: schema.Candidate{Preset: "codex"}, memory: 64 * gib, want: 16},
		"a model":               {candidate: schema.Candidate{Model: "m"}, memory: 64 * gib, want: 16},
		"a small machine":       {candidate: online, memory: 7 * gib, want: 7},
		"unknown memory":        {candidate: online, want: 2},
		"containers":            {candidate: online, image: &schema.Image{MemoryMB: 4096}, memory: 15 * gib, want: 3},
		"a harness":             {candidate: online, suite: harnessed, memory: 64 * gib, want: 2},
		"a limit on latency":    {candidate: online, suite: schema.Suite{Gate: timed}, memory: 64 * gib, want: 2},
		"no trial to spare":     {candidate: online, suite: tight, memory: 64 * gib, want: 2},
		"a number that is said": {candidate: online, asked: 40, memory: gib, want: 40},
	} {
		config := Config{Suite: &c.suite, Candidate: &c.candidate, Jobs: c.asked}
		if got := config.jobs([]*schema.Task{{Image: c.image}}, 2, c.memory); got.Most != c.want {
			t.Errorf("%s: got %+v; want %d at most", name, got, c.want)
		}
	}
}
