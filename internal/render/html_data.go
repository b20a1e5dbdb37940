package render

import (
	"cmp"
	"math"
	"slices"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/schema"
)

// pageMaxTrials bounds the grid. The tasks share it, and a task that needs
// less than its share leaves the rest to the others.
const pageMaxTrials = 100_000

// pageData is what the page's script draws. All of its text is safe to display.
type pageData struct {
	Tasks    []*pageTask   `json:"tasks"`    // worst first
	Statuses []shownStatus `json:"statuses"` // those that the tasks have
	Trend    []pageVersion `json:"trend"`
	Compared bool          `json:"compared"` // the tasks have a baseline
	Cut      int           `json:"cut"`      // trials whose logs did not fit
}

type pageTask struct {
	id string // as the run has it

	ID         string       `json:"id"`
	Status     gate.Status  `json:"status"`
	Otherwise  gate.Status  `json:"otherwise,omitempty"` // the status that a quarantine hides
	Quarantine string       `json:"quarantine,omitempty"`
	Tags       []string     `json:"tags,omitempty"`
	File       string       `json:"file,omitempty"`
	Baseline   *pageSide    `json:"baseline,omitempty"`
	Current    *pageSide    `json:"current"`
	Control    *pageSide    `json:"control,omitempty"`
	Trials     []*pageTrial `json:"trials"`
	Undrawn    int          `json:"undrawn,omitempty"` // trials past the task's share of the grid
	Reruns     int          `json:"reruns,omitempty"`  // how many of Current's trials are reruns
	Pair       *pagePair    `json:"pair,omitempty"`
}

// A pageSide is a task's figures in the baseline, in the run or for its control.
type pageSide struct {
	gate.Tally
	Low     float32  `json:"low"`
	High    float32  `json:"high"`
	Score   *float64 `json:"score,omitempty"`   // mean
	Latency *float32 `json:"latency,omitempty"` // mean, in milliseconds
	Cost    *float32 `json:"cost,omitempty"`    // mean
}

// A pageTrial has short keys, since there are many.
type pageTrial struct {
	sample *schema.Sample
	cited  bool // a finding points at it

	Index   int      `json:"i"`
	Rerun   bool     `json:"r,omitempty"`
	Outcome string   `json:"o"`
	Score   string   `json:"s,omitempty"`
	Latency string   `json:"t"`
	Cost    string   `json:"c"`
	Edits   string   `json:"e"`
	Log     *pageLog `json:"log,omitempty"`
	Cut     bool     `json:"cut,omitempty"` // its log did not fit

	Control *pageTrial `json:"control,omitempty"` // made beside it
}

// A pageVersion is a point of the trend: a baseline, or the run itself.
type pageVersion struct {
	Label   string  `json:"label"`
	Rate    float64 `json:"rate"`
	Note    string  `json:"note"`
	Current bool    `json:"current,omitempty"`
	gate.Interval
}

func newPageData(v View) (*pageData, error) {
	data := &pageData{Tasks: []*pageTask{}, Statuses: []shownStatus{}, Trend: pageTrend(v)}
	if v.Report == nil {
		return data, nil
	}
	judged := map[string]bool{}
	if v.Decision != nil {
		for _, verdict := range worstFirst(v.Decision) {
			result := cmp.Or(v.Report.Task(verdict.TaskID), &schema.TaskResult{TaskID: verdict.TaskID})
			t := newPageTask(v, result, verdict.Current)
			t.Status = verdict.Status
			if verdict.Quarantine != "" {
				t.Status, t.Otherwise = quarantined, verdict.Status
				t.Quarantine = pageLine(verdict.Quarantine)
			}
			var recorded []schema.Sample
			if v.Baseline != nil && v.Baseline.Task(t.id) != nil {
				recorded = v.Baseline.Task(t.id).Samples
			}
			t.Baseline = newPageSide(verdict.Baseline, recorded)
			if verdict.Control != nil {
				t.Control = newPageSide(*verdict.Control, judgedControls(result))
			}
			t.addScores(verdict.Scores)
			data.Tasks, data.Compared, judged[t.id] = append(data.Tasks, t), true, true
		}
	}
	first := len(data.Tasks)
	for i := range v.Report.Tasks {
		if result := &v.Report.Tasks[i]; !judged[result.TaskID] {
			data.Tasks = append(data.Tasks, newPageTask(v, result, gate.Count(slices.Concat(result.Samples, result.Reruns))))
		}
	}
	slices.SortStableFunc(data.Tasks[first:], func(a, b *pageTask) int {
		return worseFirst(v.Report.Task(a.id), v.Report.Task(b.id))
	})
	slices.SortStableFunc(data.Tasks, func(a, b *pageTask) int { return statusRank(a.Status) - statusRank(b.Status) })
	data.Statuses = statusesOf(data.Tasks)
	data.addTrials(v)
	spent, err := data.addPairs(v)
	if err != nil {
		return nil, err
	}
	return data, data.addLogs(v.Records, pageLogBudget-spent)
}

// task returns the task that the run knows by id, or nil.
func (data *pageData) task(id string) *pageTask {
	at := slices.IndexFunc(data.Tasks, func(t *pageTask) bool { return t.id == id })
	if at < 0 {
		return nil
	}
	return data.Tasks[at]
}

// judgedControls returns the control's trials of a task that passed or failed.
func judgedControls(result *schema.TaskResult) (judged []schema.Sample) {
	for _, s := range slices.Concat(result.Samples, result.Reruns) {
		if s.Control != nil && !s.Control.Error {
			judged = append(judged, *s.Control)
		}
	}
	return judged
}

// newPageTask gives the task the status that it has without a baseline.
func newPageTask(v View, result *schema.TaskResult, tally gate.Tally) *pageTask {
	t := &pageTask{
		id: result.TaskID, ID: pageLine(result.TaskID), Status: plainStatus(tally), Trials: []*pageTrial{},
		Current: newPageSide(tally, slices.Concat(result.Samples, result.Reruns)), Reruns: len(result.Reruns),
	}
	for _, tag := range result.Tags {
		t.Tags = append(t.Tags, pageLine(tag))
	}
	t.File = pageLine(v.Files[t.id].File)
	return t
}

// newPageSide takes its means over the trials, which are judged ones.
func newPageSide(tally gate.Tally, trials []schema.Sample) *pageSide {
	bounds := tally.Interval()
	side := &pageSide{Tally: tally, Low: float32(bounds.Low), High: float32(bounds.High)}
	if len(trials) > 0 {
		side.Latency, side.Score = pageMean(schema.Latencies(trials)), schema.MeanScore(trials)
		costs, known := schema.Costs(trials)
		if known {
			side.Cost = pageMean(costs)
		}
	}
	return side
}

// pageMean has the precision that the page needs, which takes half the digits.
func pageMean(values []float64) *float32 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return new(float32(min(sum/float64(len(values)), math.MaxFloat32)))
}

// addScores shows the mean scores that the gate went by, if there are any.
func (t *pageTask) addScores(s *gate.Scores) {
	if s == nil {
		return
	}
	t.Baseline.Score, t.Current.Score = &s.Baseline, &s.Current
	if t.Control != nil {
		t.Control.Score = s.Control
	}
}

// addTrials fills the grid. A task with more trials than its share keeps
// those that findings cite, and then its failures.
func (data *pageData) addTrials(v View) {
	cited := map[trialName]bool{}
	if v.Decision != nil {
		for _, f := range v.Decision.Findings {
			if f.Trial != nil {
				cited[trialName{f.TaskID, *f.Trial}] = true
			}
		}
	}
	for _, t := range data.Tasks {
		if result := v.Report.Task(t.id); result != nil {
			reruns := map[int]bool{}
			for _, s := range result.Reruns {
				reruns[s.Index] = true
			}
			attempts := result.Attempts()
			for i := range attempts {
				s := &attempts[i]
				t.Trials = append(t.Trials, &pageTrial{
					sample: s, cited: cited[trialName{t.id, s.Index}], Index: s.Index, Rerun: reruns[s.Index],
				})
			}
		}
	}
	left := pageMaxTrials
	for i, t := range slices.SortedStableFunc(slices.Values(data.Tasks), func(a, b *pageTask) int { return len(a.Trials) - len(b.Trials) }) {
		if share := max(left/(len(data.Tasks)-i), 1); len(t.Trials) > share {
			slices.SortStableFunc(t.Trials, func(a, b *pageTrial) int { return a.urgency() - b.urgency() })
			t.Trials, t.Undrawn = t.Trials[:share], len(t.Trials)-share
			slices.SortFunc(t.Trials, func(a, b *pageTrial) int { return a.Index - b.Index })
		}
		left -= len(t.Trials)
		for _, trial := range t.Trials {
			trial.describe()
		}
	}
}

// describe fills in what is shown of a trial, and of the control's beside it.
func (t *pageTrial) describe() {
	s := *t.sample
	t.Outcome, t.Edits = outcome(s), editCount(s)
	t.Score = score(s.Score)
	t.Latency, t.Cost = latency(s.LatencyMS), cost(s.Cost)
	if s.Control != nil {
		t.Control = &pageTrial{sample: s.Control, cited: t.cited, Index: t.Index}
		t.Control.describe()
	}
}

// urgency is lowest for the trials that a reader needs most.
func (t *pageTrial) urgency() int {
	switch {
	case t.cited:
		return 0
	case !t.sample.Passed:
		return 1
	}
	return 2
}

func pageTrend(v View) []pageVersion {
	points := []pageVersion{}
	for _, e := range v.Trend {
		note := text.Count(e.Trials, "trial") + " over " + text.Count(e.Tasks, "task") + ", " + e.RecordedAt
		note = withScore(note, e.MeanScore)
		points = append(points, pageVersion{Label: pageLine(e.Version), Rate: e.PassAt1, Note: pageLine(note), Interval: e.Interval})
	}
	if r := v.Report; len(points) > 0 && r != nil && r.PassAt1 != nil && r.Incomplete == "" {
		note := withScore(text.Count(r.TotalTasks, "task"), r.MeanScore)
		points = append(points, pageVersion{"this run", *r.PassAt1, note, true, gate.PassInterval(r)})
	}
	return points
}
