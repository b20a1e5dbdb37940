package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"evalgate/schema"
)

const harborResult = "result.json"

type harborJob struct {
	StartedAt   string `json:"started_at"`
	FinishedAt  string `json:"finished_at"`
	TotalTrials int    `json:"n_total_trials"`
	Stats       struct {
		Cancelled int `json:"n_cancelled_trials"`
	}
}

type harborTrial struct {
	TaskName string `json:"task_name"`
	Checksum string `json:"task_checksum"`
	Agent    struct {
		Name  string
		Model struct{ Name string } `json:"model_info"`
	} `json:"agent_info"`
	harborStep
	Steps       []harborStep                          `json:"step_results"`
	Verifier    struct{ Rewards map[string]*float64 } `json:"verifier_result"`
	RewardValid *bool                                 `json:"reward_valid"` // older versions do not say
	StartedAt   string                                `json:"started_at"`
	Execution   struct {
		StartedAt  string `json:"started_at"`
		FinishedAt string `json:"finished_at"`
	} `json:"agent_execution"`
}

// A harborStep is what a trial records of the agent, once or for each of a task's steps.
type harborStep struct {
	Usage *struct {
		Input  *int64   `json:"n_input_tokens"`
		Output *int64   `json:"n_output_tokens"`
		Cost   *float64 `json:"cost_usd"`
	} `json:"agent_result"`
	Exception *harborException `json:"exception_info"`
}

type harborException struct {
	Type    string `json:"exception_type"`
	Message string `json:"exception_message"`
}

// readHarbor reads a job's folder, which its result.json may stand for.
func (b *batch) readHarbor(dir string) error {
	if filepath.Base(dir) == harborResult {
		dir = filepath.Dir(dir)
	}
	trials, err := readHarborTrials(dir)
	if err != nil {
		return err
	}
	var job harborJob
	var config struct {
		Attempts int `json:"n_attempts"`
	}
	for name, into := range map[string]any{harborResult: &job, "config.json": &config} {
		if err := readJSON(filepath.Join(dir, name), into); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return inFile(filepath.Join(dir, name), err)
		}
	}
	b.startedAt = cmp.Or(b.startedAt, job.StartedAt)
	if why := job.unfinished(len(trials)); why != "" {
		for _, h := range trials {
			b.incomplete[h.system()] = why
		}
	}
	return b.addHarborTrials(trials, config.Attempts)
}

func (j harborJob) unfinished(results int) string {
	switch {
	case results < j.TotalTrials:
		return fmt.Sprintf("Harbor's job has results for %d of its %d trials", results, j.TotalTrials)
	case j.Stats.Cancelled > 0:
		return "Harbor's job was cancelled"
	case j.FinishedAt == "":
		return "Harbor's job has no " + harborResult + " that says it finished"
	}
	return ""
}

// readHarborTrials returns the trials in the order they began.
func readHarborTrials(dir string) (trials []harborTrial, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		if e.Type().IsRegular() {
			continue
		}
		var h harborTrial
		name := filepath.Join(dir, e.Name(), harborResult)
		switch err := readJSON(name, &h); {
		case errors.Is(err, fs.ErrNotExist):
			continue
		case err != nil:
			return nil, inFile(name, err)
		case h.TaskName == "":
			return nil, fmt.Errorf("%s has no task_name, so it is not a trial's result; name the folder of one job", name)
		}
		trials = append(trials, h)
	}
	if trials == nil {
		return nil, errors.New("it is not a Harbor job: it has no <trial>/" + harborResult + "; for other formats, name the files")
	}
	slices.SortStableFunc(trials, func(x, y harborTrial) int { return cmp.Compare(x.StartedAt, y.StartedAt) })
	return trials, nil
}

func (b *batch) addHarborTrials(trials []harborTrial, attempts int) error {
	rewards := map[string]bool{}
	for _, h := range trials {
		for name := range h.Verifier.Rewards {
			rewards[name] = true
		}
	}
	reward, err := pick("scorer", b.Scorer, rewards)
	if err != nil && len(rewards) > 0 {
		return err
	}
	run := map[[2]string]int{}
	for _, h := range trials {
		if err := b.add(h.trial(reward)); err != nil {
			return err
		}
		run[[2]string{h.system(), h.TaskName}]++
	}
	for _, key := range slices.SortedFunc(maps.Keys(run), func(x, y [2]string) int { return slices.Compare(x[:], y[:]) }) {
		if err := b.addMissing(trial{system: key[0], task: key[1]}, max(attempts, 0)-run[key]); err != nil {
			return err
		}
	}
	return nil
}

func (h *harborTrial) system() string {
	return strings.TrimSuffix(h.Agent.Name+"__"+h.Agent.Model.Name, "__")
}

func (h *harborTrial) trial(reward string) trial {
	t := trial{system: h.system(), task: h.TaskName, digest: h.Checksum, score: h.Verifier.Rewards[reward]}
	if _, given := h.Verifier.Rewards[reward]; !given && len(h.Verifier.Rewards) > 0 {
		t.score = new(0.0) // as in Harbor's mean
	}
	t.sample.Score = t.score
	h.addUsage(&t.sample)
	if start, ok := parseTime(h.Execution.StartedAt); ok {
		if end, ok := parseTime(h.Execution.FinishedAt); ok {
			t.sample.LatencyMS = float64(end.Sub(start).Milliseconds())
		}
	}
	var faults []string
	for _, e := range h.exceptions() {
		faults = append(faults, e.Type+": "+e.Message)
		t.sample.TimedOut = t.sample.TimedOut || e.Type == "AgentTimeoutError"
	}
	t.sample.Detail = strings.Join(faults, "; ")
	outOfTime := t.sample.TimedOut && h.RewardValid == nil // a failure, with a reward or without
	if !h.rewardCounts() || t.score == nil && !outOfTime {
		t.sample.TimedOut = false
		t.fail(cmp.Or(t.sample.Detail, "the trial has no reward"))
	}
	return t
}

// harborOutage matches the exceptions that are the model provider's fault, or the job's.
var harborOutage = regexp.MustCompile(
	`Api|API|RateLimit|InternalServer|Unavailable|Connection|Authentication|ModelNotFound|Cancelled`)

// rewardCounts takes Harbor's word. It counts the reward of an agent that crashed, but not after an outage.
func (h *harborTrial) rewardCounts() bool {
	if h.RewardValid != nil {
		return *h.RewardValid
	}
	return !slices.ContainsFunc(h.exceptions(), func(e harborException) bool { return harborOutage.MatchString(e.Type) })
}

func (h *harborTrial) exceptions() (all []harborException) {
	for _, step := range append([]harborStep{h.harborStep}, h.Steps...) {
		if step.Exception != nil {
			all = append(all, *step.Exception)
		}
	}
	return all
}

func (h *harborTrial) addUsage(s *schema.Sample) {
	steps := h.Steps
	if h.Usage != nil {
		steps = []harborStep{h.harborStep}
	}
	for _, step := range steps {
		if step.Usage != nil {
			s.Cost = plus(s.Cost, step.Usage.Cost)
			s.InputTokens = plus(s.InputTokens, step.Usage.Input)
			s.OutputTokens = plus(s.OutputTokens, step.Usage.Output)
		}
	}
}

// plus adds those of two amounts that are known.
func plus[T int64 | float64](a, b *T) *T {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return new(*a + *b)
}
