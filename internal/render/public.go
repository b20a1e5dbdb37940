package render

import (
	"slices"
	"strings"

	"evalgate/gate"
	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// withheld stands in for a whole message. Blanking the answer in it would not
// do: it can be one letter long, or be quoted, cut or computed in any way.
const withheld = "[withheld: it could quote answers that the repository does not hold]"

// IsPublished reports whether a format is made to be shown on a pull request, and so draws only View.Public.
func IsPublished(format string) bool {
	return format == "markdown" || format == "github" || format == "junit"
}

func isSet(mark *bool) bool { return mark != nil && *mark }

// Public returns a copy of the view without the details and logs that are marked confidential.
func (v View) Public() View {
	c := censor{tasks: map[string]bool{}, quotes: map[string]bool{}}
	v.Report = c.report(v.Report)
	v.Baseline = c.report(v.Baseline)
	if v.Decision != nil {
		v.Decision = c.decision(*v.Decision)
	}
	if v.CutShort != nil {
		v.CutShort = new(c.finding(*v.CutShort, v.Report))
	}
	v.withheld = c.tasks
	if records := v.Records; records != nil {
		v.Records = func(visit func(trial.Record)) error {
			return records(func(r trial.Record) {
				if !c.tasks[r.TaskID] {
					visit(r)
				}
			})
		}
	}
	return v
}

// A censor copies results, and learns from their reports what else to leave out.
type censor struct {
	tasks  map[string]bool // those that are confidential
	quotes map[string]bool // their errors' first lines, which end the reason why a run is incomplete
}

func (c censor) report(original *schema.Report) *schema.Report {
	if original == nil {
		return nil
	}
	r := *original
	r.Tasks = slices.Clone(r.Tasks)
	for i := range r.Tasks {
		if t := &r.Tasks[i]; isSet(t.Confidential) {
			c.tasks[t.TaskID] = true
			t.Samples = c.samples(t.Samples)
			t.Reruns = c.samples(t.Reruns)
			t.Errored = c.samples(t.Errored)
		}
	}
	r.Incomplete = c.prose(r.Incomplete)
	return &r
}

func (c censor) samples(original []schema.Sample) []schema.Sample {
	samples := slices.Clone(original)
	for i, s := range samples {
		samples[i] = c.sample(s)
	}
	return samples
}

func (c censor) sample(s schema.Sample) schema.Sample {
	if s.Control != nil {
		s.Control = new(c.sample(*s.Control))
	}
	if s.Detail == "" {
		return s
	}
	if s.Error {
		c.quotes[text.FirstLine(s.Detail)] = true
	}
	s.Detail = standIn(s.Cause)
	return s
}

func (c censor) decision(d gate.Decision) *gate.Decision {
	d.Report = c.report(d.Report)
	d.Findings = slices.Clone(d.Findings)
	for i, f := range d.Findings {
		d.Findings[i] = c.finding(f, d.Report)
	}
	d.Notices = slices.Clone(d.Notices)
	for i, notice := range d.Notices {
		d.Notices[i] = c.prose(notice)
	}
	return &d
}

func (c censor) finding(f gate.Finding, r *schema.Report) gate.Finding {
	if cut := c.prose(f.Message); cut != f.Message {
		f.Message = cut
		f.Facts.Reason = withheld
	}
	if f.Detail != "" && (isSet(f.Confidential) || c.tasks[f.TaskID]) {
		f.Detail = standIn(causeOf(f, r))
	}
	return f
}

// prose cuts a sentence short where it begins to quote a confidential error.
func (c censor) prose(s string) string {
	start := len(s)
	for quote := range c.quotes {
		if at := strings.Index(s, ": "+quote); at >= 0 && quote != "" {
			start = min(start, at)
		}
	}
	if start == len(s) {
		return s
	}
	return s[:start] + ": " + withheld
}

// causeOf returns the cause of the trial that a finding points at, or nil.
func causeOf(f gate.Finding, r *schema.Report) *schema.Cause {
	if f.Trial == nil || f.Code == gate.ControlErred || r == nil || r.Task(f.TaskID) == nil {
		return nil
	}
	for _, s := range r.Task(f.TaskID).Attempts() {
		if s.Index == *f.Trial {
			return s.Cause
		}
	}
	return nil
}

// standIn says as much of a failure as gives nothing away.
func standIn(cause *schema.Cause) string {
	if cause == nil {
		return withheld
	}
	why := cause.Verifier + ": " + strings.ReplaceAll(string(cause.Code), "_", " ")
	if cause.Raised != "" {
		why += ", with " + cause.Raised
	}
	return why + "\n" + withheld
}
