package runner

import (
	"evalgate/gate"
	"evalgate/internal/render/wording"
	"evalgate/schema"
)

// annotate gives findings the next steps that only the runner knows: those that act on its stored run.
func (r *runner) annotate(d *gate.Decision) {
	unfinished := d.Verdict == gate.Inconclusive && d.Report != nil && d.Report.Incomplete != "" && r.Shard == ""
	for i := range d.Findings {
		switch f := &d.Findings[i]; {
		case f.Next.Action != "":
		case f.Code == gate.TaskStale: // its step is taken on the main branch
		case unfinished && f.Code == gate.CollapseUnproven: // the missing trials would settle it
			f.Next = r.goOn()
		case f.Trial != nil && r.stored != nil:
			f.Next = gate.Next{Action: gate.ShowTrial, Run: r.stored.ID}
		case unfinished, f.Code == gate.InvariantCutShort, f.Code == gate.ProbesCutShort:
			f.Next = r.goOn()
		case f.Code == gate.CutShort && r.Shard != "":
			f.Next = r.goOn()
		}
	}
}

// goOn returns the step that finishes a run that was cut short.
func (r *runner) goOn() gate.Next {
	switch {
	case r.Merged && r.Unfinished == nil:
		return gate.Next{Action: gate.FinishMerge}
	case r.Merged:
		return gate.Next{Action: gate.ResumeAndMerge, Command: r.Unfinished}
	case r.stored == nil:
		return gate.Next{Action: gate.RunAgain}
	case r.Shard != "":
		return gate.Next{Action: gate.ResumeShard, Run: r.stored.ID}
	}
	return gate.Next{Action: gate.Resume, Run: r.stored.ID}
}

// incomplete returns the worded finding about a run that was cut short.
func (r *runner) incomplete(report *schema.Report) gate.Finding {
	facts := gate.Facts{Reason: report.Incomplete}
	f := gate.Finding{Verdict: gate.Inconclusive, Code: gate.RunIncomplete, Facts: facts, Next: r.goOn()}
	return wording.Finding(f, r.Typed)
}

// keepTrials returns the step that records a refused baseline from the trials that it has paid for.
func (r *runner) keepTrials() gate.Next {
	switch {
	case r.Merged, r.Shard != "":
		return gate.Next{Action: gate.AcceptAtMerge}
	case r.stored == nil:
		return gate.Next{Action: gate.AcceptTrials}
	}
	return gate.Next{Action: gate.AcceptTrials, Run: r.stored.ID}
}
