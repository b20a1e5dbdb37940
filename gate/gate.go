package gate

import (
	"cmp"
	"slices"
	"sync"

	"evalgate/schema"
)

// taskPart is the part of the false-alarm rate that the tasks share equally.
// The rest goes to the suite-level test and to any limits on ratios.
const taskPart = 0.8

// controlPart is the part of each test's share that goes to its wager on pairs,
// if there is a control. The rest goes to finding that both sides are worse.
const controlPart = 0.5

// A Control says what a change that looks worse is held against, besides the baseline.
type Control string

// The controls. The zero value leaves the baseline to decide alone.
const (
	Paired    Control = "paired"    // the agent from before the change, run beside it
	Identical Control = "identical" // that agent is this one, so whatever fell, both did
)

// A Gate judges the trials of a set of tasks against a baseline. Its methods
// are safe for concurrent use.
type Gate struct {
	rules    schema.Gate
	baseline *schema.Report
	drift    Drift
	guards   []*guard // sorted by id; only tasks that the baseline has unchanged
	byID     map[string]*guard
	control  Control
	shares

	part    []string // the ids that Restrict was given; nil for the whole suite
	outside []*guard // the tasks that it left out

	size    int            // the tasks that the suite's test is of
	inStock map[string]int // the most attempts that each task can have; nil for any number

	// strict is the gate for a reading in which excused attempts are failures, in the baseline too.
	strict func() *Gate

	collapseAt int  // the trials a task by which the suite's test proves a total collapse; 0 if it does not
	blind      bool // no test could prove one

	manifest *schema.Manifest // nil unless Predict was called
	gains    map[string]*gain // for the tasks that it claims to fix
}

// A guard is one task with its baseline and its test.
type guard struct {
	Task
	taskRules
	recorded *schema.TaskResult
	planned  Tally // the baseline's planned trials, an unbiased sample
	design   design
	share    float64
	test     *test
	guarded  bool // its own test could prove that it collapsed

	scores     outcomes // the baseline's planned trials; nil if it has no scores
	scoreShare float64

	control   Control
	staleness *test // in place of test, beside a control
}

// taskRules are the settings for a task, from its own limits and its tags'.
type taskRules struct {
	quarantine string
	detectDrop float64
	whole      bool // the gate's scope is the suite, so it has no test of its own
}

func rulesFor(rules schema.Gate, t Task) taskRules {
	own := rules.Tasks[t.ID]
	r := taskRules{quarantine: own.Quarantine, detectDrop: own.DetectDrop}
	for _, tag := range t.Tags {
		limits := rules.Tags[tag]
		r.quarantine = cmp.Or(r.quarantine, limits.Quarantine)
		if d := limits.DetectDrop; own.DetectDrop == 0 && d > 0 && (r.detectDrop == 0 || d < r.detectDrop) {
			r.detectDrop = d
		}
	}
	if rules.Scope == schema.SuiteScope {
		r.whole, r.detectDrop = true, 0
	}
	return r
}

// Quarantined reports whether a task, by its own limits or a tag's, may never block.
func Quarantined(rules schema.Gate, t *schema.Task) bool {
	return rulesFor(rules, Task{ID: t.ID, Tags: t.Tags}).quarantine != ""
}

// taskShare returns each task's allowed chance of a false alarm.
func taskShare(rules schema.Gate, tasks []Task) float64 {
	blocking := 0
	for _, t := range tasks {
		if rulesFor(rules, t).quarantine == "" {
			blocking++
		}
	}
	return rules.FalseAlarmRate * taskPart / float64(max(blocking, 1))
}

// New returns the gate for tasks, which are sorted by id.
func New(rules schema.Gate, baseline *schema.Report, tasks []Task) *Gate {
	g := &Gate{rules: rules, baseline: baseline, drift: FindDrift(ReportTasks(baseline), tasks), byID: make(map[string]*guard, len(tasks))}
	// Added tasks take nothing from the others' shares.
	shares := map[bool]float64{true: taskShare(rules, tasks), false: taskShare(rules, slices.DeleteFunc(slices.Clone(tasks), func(t Task) bool { return t.Added }))}
	for _, t := range tasks {
		if recorded := baseline.Task(t.ID); recorded != nil && recorded.Digest == t.Digest {
			guard := newGuard(t, rulesFor(rules, t), recorded, shares[t.Added])
			g.guards, g.byID[t.ID] = append(g.guards, guard), guard
		}
	}
	g.shareOut()
	g.watchCollapse()
	g.strict = sync.OnceValue(func() *Gate {
		strict := New(rules, withErrorsFailed(baseline), tasks)
		if g.part != nil {
			strict.Restrict(g.part)
		}
		strict.SetControl(g.control)
		strict.SetStock(g.inStock)
		return strict
	})
	return g
}

// SetStock says how many attempts of each task there are, where no others can be
// made. The suite's screen then does without more. It must be called before any trial.
func (g *Gate) SetStock(attempts map[string]int) { g.inStock = attempts }

// Recorded returns the baseline.
func (g *Gate) Recorded() *schema.Report { return g.baseline }

// SetControl gives the gate a control. It must be called before any trial.
func (g *Gate) SetControl(control Control) {
	g.control = control
	for _, guard := range g.guards {
		if !guard.Accepted && !guard.Added { // the control was never asked to do a new task
			guard.control = control
		}
		if guard.control == Paired && guard.guarded {
			guard.staleness = guard.newTest(guard.test.base, guard.share*(1-controlPart))
		}
	}
}

func newGuard(t Task, rules taskRules, recorded *schema.TaskResult, share float64) *guard {
	first := min(recorded.Planned, len(recorded.Samples))
	g := &guard{
		Task: t, taskRules: rules, recorded: recorded, share: share,
		planned: plannedTally(recorded), design: design{first, recorded.TopUp}, scores: recordedScores(recorded),
	}
	base := Count(recorded.Samples)
	switch {
	case recorded.DetectDrop > 0 && base.Trials > first:
		// The planned trials chose how many followed, so only those count.
		base = Count(recorded.Samples[first:])
		g.design = design{first: base.Trials}
	case g.design.total(g.planned.Passes) != base.Trials:
		g.design = design{first: base.Trials}
	}
	g.test = g.newTest(base, share)
	g.guarded = !rules.whole && g.test.guards()
	return g
}

func (g *guard) newTest(base Tally, share float64) *test {
	switch {
	case g.whole:
		return &test{base: base} // it never looks
	case g.detectDrop > 0 && g.design.topUp == 0:
		return newQuietTest(base, g.Planned, share, g.detectDrop)
	}
	return newTest(base, g.design, g.Planned, share)
}

// Preflight returns what can be found before any trial is paid for: drift, or a
// baseline that is too thin to guard its tasks. With no finding it has no verdict.
func (g *Gate) Preflight() *Decision {
	d := NewDecision()
	d.Drift = g.drift
	if g.baseline.Baseline != nil {
		d.BaselineVersion = g.baseline.Baseline.Version
	}
	found := g.drift.Findings(d.BaselineVersion)
	for _, guard := range g.guards {
		if code, facts := guard.thin(); code != "" && guard.quarantine == "" {
			found = append(found, Finding{Verdict: Inconclusive, Code: code, TaskID: guard.ID, Facts: facts})
		}
	}
	d.Add(found...)
	if !d.Blocked() && g.blind {
		code := Blind
		if len(g.outside) > 0 {
			code = PartBlind
		}
		d.Add(Finding{Verdict: Inconclusive, Code: code, Facts: Facts{Version: d.BaselineVersion}})
	}
	return d
}

// Blind reports whether not even a total collapse could be proven against the baseline.
func (g *Gate) Blind() bool { return g.blind }

// thin says why the baseline cannot do its job for this task. The code is "" if it can.
func (g *guard) thin() (Code, Facts) {
	if g.whole && g.design.first > 0 {
		return "", Facts{}
	}
	if !collapseProvable(g.design, g.Planned, g.share) {
		enough := thickEnough(g.design.first+1, g.Planned, g.share)
		return ThinBaseline, Facts{Trials: g.design.first, Needed: enough.first}
	}
	if g.detectDrop == 0 {
		return "", Facts{}
	}
	need := quietTrials(g.planned, g.detectDrop, g.share)
	if float64(g.test.base.Trials) < quietSlack*float64(need) || g.test.drop == 0 {
		return ThinForDrop, Facts{Bound: g.detectDrop, Trials: g.test.base.Trials, Needed: need}
	}
	return "", Facts{}
}

// Guards reports whether the baseline has the task unchanged, which More and Proven need.
func (g *Gate) Guards(id string) bool { return g.byID[id] != nil }

// More implements Plan.
func (g *Gate) More(id string, attempts []schema.Sample) Batch {
	c := g.byID[id].follow(observe(attempts, false))
	if c.ending == letGo && anyExcused(attempts) && g.byID[id].quarantine == "" {
		c = g.strict().byID[id].follow(observe(attempts, true))
	}
	if gain := g.gains[id]; c.ending != unfinished && gain != nil {
		return Batch{Trials: gain.more(failures(attempts))}
	}
	return c.next
}

// Proven reports whether the attempts already prove that the task regressed.
func (g *Gate) Proven(id string, attempts []schema.Sample) bool {
	return g.byID[id].follow(evidence(attempts, false)).ending == fell
}

// Planned implements Plan.
func (g *Gate) Planned(id string) int {
	if guard := g.byID[id]; guard != nil {
		return guard.Planned
	}
	return 0
}

// File implements Plan. Attempts past the planned ones are reruns.
func (g *Gate) File(result *schema.TaskResult, attempts []schema.Sample) {
	Fixed(g.Planned).File(result, attempts)
}
