package schema

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/Masterminds/semver/v3"

	"evalgate/internal/text"
)

// Names of the files and folders of a suite.
const (
	SuiteFile    = "evalgate.cue"
	TasksDir     = "tasks"
	BaselinesDir = "baselines"
	StateDir     = ".evalgate"
)

// The built-in candidates.
const (
	ApplyKnownFixes = "apply_known_fixes"
	FakeSuccess     = "fake_success"
)

// SuiteScope is the gate's scope in which tasks have no tests of their own.
const SuiteScope = "suite"

// NoSandbox is the setting that turns confinement off.
const NoSandbox = "none"

// A Suite is a loaded evalgate.cue with its tasks. suite.cue documents the fields.
type Suite struct {
	Name             string                `json:"suite"`
	Trials           int                   `json:"trials"`
	BaselineTrials   int                   `json:"baseline_trials"`
	Retries          int                   `json:"retries"`
	RetryDelay       Duration              `json:"retry_delay"`
	Candidates       map[string]*Candidate `json:"candidates"`
	DefaultCandidate string                `json:"default_candidate"`
	Harness          *Harness              `json:"harness"`
	Invariants       map[string]Invariant  `json:"invariants"`
	Sandbox          string                `json:"sandbox"`
	Image            *Image                `json:"image"`
	Services         Services              `json:"services"`
	Prepare          *Prepare              `json:"prepare"`
	Read             []string              `json:"read"`
	DiskMB           int64                 `json:"disk_mb"`
	Gate             Gate                  `json:"gate"`
	Evolve           Evolve                `json:"evolve"`
	Budget           Budget                `json:"budget"`
	Prices           map[string]Price      `json:"prices"`

	Root    string   `json:"-"` // the suite's folder: absolute, links resolved
	Tasks   []*Task  `json:"-"` // sorted by id; with a harness, none until it is Enrolled
	Sources []string `json:"-"` // absolute paths of the CUE, embedded and shared files read
}

// A Price is the cost of a million tokens. Nil stands for Input.
type Price struct {
	Input      float64  `json:"input"`
	Output     float64  `json:"output"`
	CacheRead  *float64 `json:"cache_read"`
	CacheWrite *float64 `json:"cache_write"`
}

// Cached returns the prices of reading and writing the cache.
func (p Price) Cached() (read, write float64) {
	return *cmp.Or(p.CacheRead, &p.Input), *cmp.Or(p.CacheWrite, &p.Input)
}

// Undercuts reports whether any kind of token is cheaper at p than at q.
func (p Price) Undercuts(q Price) bool {
	pRead, pWrite := p.Cached()
	qRead, qWrite := q.Cached()
	return p.Input < q.Input || p.Output < q.Output || pRead < qRead || pWrite < qWrite
}

// An Invariant is a deterministic check.
type Invariant struct {
	Run     Command  `json:"run"`
	Timeout Duration `json:"timeout"`
}

// Gate says what blocks a change.
type Gate struct {
	Limits
	Scope            string                `json:"scope"`
	Control          bool                  `json:"control"`
	AllowStale       bool                  `json:"allow_stale"`
	Baseline         VersionConstraint     `json:"baseline"`
	Probes           []string              `json:"probes"`
	MinMutationScore float64               `json:"min_mutation_score"`
	FalseAlarmRate   float64               `json:"false_alarm_rate"`
	Tags             map[string]TaskLimits `json:"tags"`
	Tasks            map[string]TaskLimits `json:"tasks"`
}

// AllLimits returns the limits on the suite, on each tag and on each task, in no order.
func (g Gate) AllLimits() []Limits {
	all := []Limits{g.Limits}
	for _, group := range []map[string]TaskLimits{g.Tags, g.Tasks} {
		for _, limits := range group {
			all = append(all, limits.Limits)
		}
	}
	return all
}

// TaskLimits are the limits on a tag or a task.
type TaskLimits struct {
	Limits
	DetectDrop float64 `json:"detect_drop"`
	Quarantine string  `json:"quarantine"`
}

// Limits bound a group of tasks. Nil and zero mean no limit.
type Limits struct {
	MustPass            bool     `json:"must_pass"`
	MinPassRate         float64  `json:"min_pass_rate"`
	MinScore            float64  `json:"min_score"`
	MaxDrop             *float64 `json:"max_drop"`
	BlockSuspect        bool     `json:"block_suspect"`
	MaxMeanCost         *float64 `json:"max_mean_cost"`
	MaxMeanLatency      Duration `json:"max_mean_latency"`
	MaxP95Latency       Duration `json:"max_p95_latency"`
	MaxMeanCostRatio    float64  `json:"max_mean_cost_ratio"`
	MaxMeanLatencyRatio float64  `json:"max_mean_latency_ratio"`
	MaxP95LatencyRatio  float64  `json:"max_p95_latency_ratio"`
}

// A Budget caps what a run spends. Zero means no cap.
type Budget struct {
	Trials int      `json:"trials"`
	Cost   float64  `json:"cost"`
	Time   Duration `json:"time"`
}

// Candidate returns the named candidate, or the default one for "".
func (s *Suite) Candidate(name string) (*Candidate, error) {
	names := slices.Sorted(maps.Keys(s.Candidates))
	tested := slices.DeleteFunc(slices.Clone(names), func(n string) bool { return n == s.Evolve.Optimiser })
	switch {
	case name != "":
	case s.DefaultCandidate != "":
		name = s.DefaultCandidate
	case len(tested) == 1:
		name = tested[0]
	default:
		return nil, fmt.Errorf("%s has several candidates (%s); pass --candidate or set default_candidate", SuiteFile, strings.Join(names, ", "))
	}
	if c, ok := s.Candidates[name]; ok {
		return c, nil
	}
	return nil, fmt.Errorf("%s has no candidate %q%s", SuiteFile, name, text.Suggest(name, names))
}

// Task returns the task with this id, or nil.
func (s *Suite) Task(id string) *Task {
	i, found := slices.BinarySearchFunc(s.Tasks, id, func(t *Task, id string) int { return cmp.Compare(t.ID, id) })
	if !found {
		return nil
	}
	return s.Tasks[i]
}

// TaskIDs returns the ids of the tasks, in order.
func (s *Suite) TaskIDs() (ids []string) {
	for _, t := range s.Tasks {
		ids = append(ids, t.ID)
	}
	return ids
}

// UsualTrials is how many trials a task gets where none are set and their figures matter.
const UsualTrials = 3

// Floor returns the trials that are set for t; 0 if the gate is left to choose.
func (s *Suite) Floor(t *Task) int { return cmp.Or(t.Trials, s.Trials) }

// Planned returns how many trials of t a plain run makes.
func (s *Suite) Planned(t *Task) int { return cmp.Or(s.Floor(t), UsualTrials) }

// A Command is shell text or an argv list, never both.
type Command struct {
	Shell string
	Argv  []string
}

// UnmarshalJSON accepts a string or a list of strings.
func (c *Command) UnmarshalJSON(data []byte) error {
	*c = Command{}
	if data[0] == '[' {
		return json.Unmarshal(data, &c.Argv)
	}
	return json.Unmarshal(data, &c.Shell)
}

// String returns the command as it would be typed.
func (c Command) String() string {
	if c.Argv == nil {
		return c.Shell
	}
	words := make([]string, len(c.Argv))
	for i, word := range c.Argv {
		words[i] = text.ShellWord(word)
	}
	return strings.Join(words, " ")
}

// A VersionConstraint selects versions. The zero value has no constraints.
type VersionConstraint struct{ *semver.Constraints }

// UnmarshalText parses a constraint such as "~1.4".
func (v *VersionConstraint) UnmarshalText(data []byte) (err error) {
	if v.Constraints, err = semver.NewConstraint(string(data)); err != nil {
		return fmt.Errorf("gate.baseline: %w; write one such as \"~1.4\"", err)
	}
	return nil
}

// MarshalText writes the constraint as String does.
func (v VersionConstraint) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

func (v VersionConstraint) String() string {
	if v.Constraints == nil {
		return ""
	}
	return v.Constraints.String()
}

// A Duration is a time.Duration written as text, such as "30s".
type Duration struct{ time.Duration }

// UnmarshalText parses the form that time.ParseDuration accepts.
func (d *Duration) UnmarshalText(data []byte) (err error) {
	d.Duration, err = time.ParseDuration(string(data))
	return err
}

// Path resolves a path that is absolute, under ~/ or relative to the suite's folder.
func (s *Suite) Path(name string) string {
	if rest, ok := strings.CutPrefix(name, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(s.Root, name)
}
