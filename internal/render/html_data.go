package render

import (
	"cmp"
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
	Tasks    []*pageTask   `json:"tasks"` // worst first
	Trend    []pageVersion `json:"trend"`
	Compared bool          `json:"compared"` // the tasks have a baseline
	Cut      int           `json:"cut"`      // trials whose logs did not fit
}

type pageTask struct {
	id string // as the run has it

	ID         string       `json:"id"`
	Status     string       `json:"status"`
	Quarantine string       `json:"quarantine,omitempty"`
	Tags       []string     `json:"tags,omitempty"`
	File       string       `json:"file,omitempty"`
	Baseline   *pageSide    `json:"baseline,omitempty"`
	Current    *pageSide    `json:"current"`
	Control    *pageSide    `json:"control,omitempty"`
	Trials     []*pageTrial `json:"trials"`
	Undrawn    int          `json:"undrawn,omitempty"` // trials past the task's share of the grid
}

// A pageSide is a task's figures in the baseline, in the run or for its control.
type pageSide struct {
	gate.Tally
	Low     float32  `json:"low"`
	High    float32  `json:"high"`
	Score   *float64 `json:"score,omitempty"`   // mean
	Latency *float64 `json:"latency,omitempty"` // mean, in milliseconds
	Cost    *float64 `json:"cost,omitempty"`    // mean
}

// A pageTrial has short keys, since there are many.
type pageTrial struct {
	sample *schema.Sample
	cited  bool // a finding points at it

	Index   int      `json:"i"`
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
	data := &pageData{Tasks: []*pageTask{}, Trend: pageTrend(v)}
	if v.Report == nil {
		return data, nil
	}
	judged := map[string]bool{}
	if v.Decision != nil {
		for _, verdict := range worstFirst(v.Decision) {
			result := cmp.Or(v.Report.Task(verdict.TaskID), &schema.TaskResult{TaskID: verdict.TaskID})
			t := newPageTask(v, result, verdict.Current)
			t.Status, t.Quarantine = string(verdict.Status), pageLine(verdict.Quarantine)
			var recorded *schema.TaskResult
			if v.Baseline != nil {
				recorded = v.Baseline.Task(verdict.TaskID)
			}
			t.Baseline = newPageSide(verdict.Baseline, recorded)
			if verdict.Control != nil {
				t.Control = newPageSide(*verdict.Control, nil)
			}
			t.addScores(verdict.Scores)
			data.Tasks, data.Compared, judged[t.id] = append(data.Tasks, t), true, true
		}
	}
	first := len(data.Tasks)
	for i := range v.Report.Tasks {
		if result := &v.Report.Tasks[i]; !judged[result.TaskID] {
			data.Tasks = append(data.Tasks, newPageTask(v, result, gate.Count(result.Samples)))
		}
	}
	slices.SortStableFunc(data.Tasks[first:], func(a, b *pageTask) int {
		return worseFirst(v.Report.Task(a.id), v.Report.Task(b.id))
	})
	data.addTrials(v)
	return data, data.addLogs(v.Records)
}

// newPageTask gives the task the status that it has without a baseline.
func newPageTask(v View, result *schema.TaskResult, tally gate.Tally) *pageTask {
	t := &pageTask{id: result.TaskID, ID: pageLine(result.TaskID), Status: "mixed", Current: newPageSide(tally, result), Trials: []*pageTrial{}}
	switch {
	case tally.Trials == 0:
		t.Status = "unjudged"
	case tally.Passes == 0:
		t.Status = "failing"
	case tally.Passes == tally.Trials:
		t.Status = "passing"
	}
	for _, tag := range result.Tags {
		t.Tags = append(t.Tags, pageLine(tag))
	}
	t.File = pageLine(v.Files[t.id].File)
	return t
}

func newPageSide(tally gate.Tally, result *schema.TaskResult) *pageSide {
	bounds := tally.Interval()
	side := &pageSide{Tally: tally, Low: float32(bounds.Low), High: float32(bounds.High)}
	if result != nil && len(result.Samples) > 0 {
		side.Latency, side.Cost = &result.MeanLatencyMS, result.MeanCost
		side.Score = result.MeanScore
	}
	return side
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
			attempts := result.Attempts()
			for i := range attempts {
				s := &attempts[i]
				t.Trials = append(t.Trials, &pageTrial{sample: s, cited: cited[trialName{t.id, s.Index}], Index: s.Index})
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
