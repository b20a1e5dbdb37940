package baseline

import (
	"fmt"
	"slices"

	"evalgate/gate"
	"evalgate/internal/render/wording"
	"evalgate/schema"
)

// erosionReach is how many versions back erosion is looked for.
const erosionReach = 20

// An Entry sums up one version.
type Entry struct {
	Version             string        `json:"version"`
	Path                string        `json:"path"`
	RecordedAt          string        `json:"recorded_at"`
	Tasks               int           `json:"total_tasks"`
	Trials              int           `json:"trials"`
	PassAt1             float64       `json:"pass_at_1"`
	Interval            gate.Interval `json:"interval"`
	MeanScore           *float64      `json:"mean_score,omitempty"`
	MeanCost            *float64      `json:"mean_cost"`
	AcceptedRegressions string        `json:"accepted_regressions,omitempty"`

	// Trend fills in these two.
	Change  *gate.Change `json:"change,omitempty"`  // from the version before, on the tasks that both have
	Erosion []string     `json:"erosion,omitempty"` // on the last entry only

	report *schema.Report
}

// List returns an entry for each version, lowest first.
func (s Store) List() ([]Entry, error) {
	versions, err := s.Versions()
	if err != nil {
		return nil, err
	}
	entries := []Entry{}
	for _, v := range versions {
		r, err := s.Read(v)
		if err != nil {
			return nil, err
		}
		e := Entry{
			Version: Name(v), Path: s.Path(v), RecordedAt: r.Metadata.StartedAt, Tasks: r.TotalTasks, report: r,
			Interval: gate.PassInterval(r), MeanCost: r.MeanCost, AcceptedRegressions: r.Baseline.AcceptedRegressions,
			MeanScore: r.MeanScore,
		}
		if r.PassAt1 != nil {
			e.PassAt1 = *r.PassAt1
		}
		for _, t := range r.Tasks {
			e.Trials += len(t.Samples)
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// Trend adds to entries the change at each step, and slow erosion: a fall that
// is proven between an older version and the last, though in no step between.
func Trend(rules schema.Gate, entries []Entry) {
	rules = Statistical(rules)
	last := len(entries) - 1
	// The comparisons with older versions share one false-alarm rate.
	distant := rules
	distant.FalseAlarmRate /= float64(min(max(last-1, 1), erosionReach))
	explained := map[string]bool{} // by task id; "" is the suite
	for i := last - 1; i >= 0; i-- {
		step := compare(rules, entries[i].report, entries[i+1].report)
		entries[i+1].Change = step.Change
		for _, f := range Regressions(step.Findings) {
			explained[f.TaskID] = true
		}
		if i == last-1 || last-i > erosionReach {
			continue
		}
		for _, f := range Regressions(compare(distant, entries[i].report, entries[last].report).Findings) {
			if !explained[f.TaskID] {
				explained[f.TaskID] = true
				erosion := fmt.Sprintf("since %s, though in no single step: %s", entries[i].Version, wording.Title(f))
				entries[last].Erosion = append(entries[last].Erosion, erosion)
			}
		}
	}
	if last > 0 {
		slices.Sort(entries[last].Erosion)
	}
}

// compare judges newer against old on the tasks that both have.
func compare(rules schema.Gate, old, newer *schema.Report) *gate.Decision {
	common, tasks, _ := Compose(old, nil, gate.ReportTasks(newer))
	return gate.New(rules, common, tasks).Review(newer)
}
