package runner

import (
	"runtime"
	"slices"

	"evalgate/internal/headroom"
	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/schema"
)

const (
	// waitingJobs is the most trials that run at once by default, of an agent that mostly waits for its model.
	waitingJobs = 16
	// trialMemory is the bytes set aside for each: a stock agent's few hundred MiB, and the tools that it runs.
	trialMemory = 1 << 30
	// repeatsPerJob is how many trials each further job may cost in repeats, before a pace has found its level.
	repeatsPerJob = 2
)

// Processors is the default number of jobs for work that keeps one busy.
func Processors() int { return runtime.GOMAXPROCS(0) }

// jobs returns how many of the candidate's trials may run at once, on a machine with so many processors and bytes.
func (c Config) jobs(tasks []*schema.Task, processors int, memory int64) trial.Jobs {
	jobs := trial.Jobs{Most: processors, Calm: processors, CallsModel: callsModel(c.Candidate)}
	if c.Jobs > 0 {
		jobs.Most, jobs.Calm, jobs.Chosen = c.Jobs, min(c.Jobs, processors), true
		return jobs
	}
	// A harness runs its tasks as it likes, and latency in a crowd is not the agent's own.
	if !jobs.CallsModel || c.Suite.Harness != nil || slices.ContainsFunc(c.Suite.Gate.AllLimits(), limitsLatency) {
		return jobs
	}
	each, planned := int64(trialMemory), 0
	for _, t := range tasks {
		planned += c.Suite.Planned(t)
		if t.Image != nil {
			each = max(each, t.Image.MemoryMB<<20)
		}
	}
	most := int(min(waitingJobs, memory/each))
	if allowed := c.Suite.Budget.Trials; allowed > 0 {
		most = min(most, processors+(allowed-planned)/repeatsPerJob)
	}
	jobs.Most = max(most, processors)
	return jobs
}

// callsModel reports whether the suite gives a candidate a model, or the means to reach one.
func callsModel(c *schema.Candidate) bool {
	return c.Builtin == "" && (c.Preset != "" || c.Network || c.Model != "" || len(c.Keys)+len(c.Gateway) > 0)
}

func limitsLatency(l schema.Limits) bool {
	return l.MaxMeanLatency.Duration+l.MaxP95Latency.Duration > 0 || l.MaxMeanLatencyRatio+l.MaxP95LatencyRatio > 0
}

// setPace settles how many trials run at once.
func (r *runner) setPace() {
	jobs := r.jobs(r.Tasks, Processors(), headroom.Memory())
	r.Jobs, r.calm = jobs.Most, jobs.Calm
	if jobs.Chosen {
		r.calm = jobs.Most
	}
	r.pace = trial.NewPace(jobs, r.Config.Budget, r.Suite.RetryDelay.Duration, headroom.MemoryKills)
}

// noteDropped says what the pace cost.
func (r *runner) noteDropped() {
	if dropped, ceiling := r.pace.Dropped(); dropped > 0 {
		r.Progress.Noticef("%s dropped and made again with fewer at once, after a rate limit or another sign "+
			"of too many; the run ended at --jobs %d", text.Count(dropped, "trial"), ceiling)
	}
}
