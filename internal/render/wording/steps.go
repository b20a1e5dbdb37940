package wording

import (
	"slices"
	"strings"

	"evalgate/gate"
)

// A step words one action. With neither field, the finding's message says all that there is to say.
type step struct {
	lead    string // comes before the advice or the command
	command maker
}

// A maker returns the command that acts on f, given the one that is running. It may return nil.
type maker func(f gate.Finding, typed gate.Command) *gate.Command

var (
	onlyDrifted       = gate.Flag{Name: "only-drifted"}
	acceptRegressions = gate.Flag{Name: "accept-regressions", Value: "REASON"}
)

var steps = map[gate.Action]step{
	gate.MendCandidate:  {},
	gate.MendTask:       {},
	gate.MendErrors:     {},
	gate.RaiseTrials:    {},
	gate.RaiseBudget:    {},
	gate.ReportCosts:    {},
	gate.MergeShards:    {},
	gate.MendInvariant:  {lead: "make this pass in the suite's folder"},
	gate.SelectMore:     {lead: "select more tasks, or leave out --task and --tag"},
	gate.LiftQuarantine: {lead: "lift a quarantine"},
	gate.ApproveChange:  {lead: "undo that, or have a reviewer approve it with --accept-suite-changes"},
	gate.ApproveFall:    {lead: "have a reviewer approve the fall with --accept-suite-changes"},
	gate.CatchUp:        {lead: "merge {ref} into the branch, or rebase onto it, and run the gate again"},
	gate.ReadBranch:     {lead: "read the branch for answers that are hard-coded to the visible tasks"},
	gate.UseFinishedRun: {lead: "use the report of a finished run"},
	gate.UseLongerRun:   {lead: "use the report of a run with more trials of each task"},
	gate.RerunGate:      {lead: "mend the cause of the errors, or lower --jobs, and run the gate again"},
	gate.RerunTrials:    {lead: "mend the cause of the errors and run those trials again"},

	gate.ShowTrial:       {"", showTrial},
	gate.SeeFailures:     {"mend the candidate, add easier tasks or raise baseline_trials; to see why trials fail", run},
	gate.RunAgain:        {"start again", again()},
	gate.Resume:          {"go on from the finished trials", again()},
	gate.ResumeShard:     {"run that shard again with --resume", again()},
	gate.ResumeAndMerge:  {lead: "run that shard again with --resume, then merge again"}, // the shard gives its command
	gate.FinishMerge:     {"where the agent can run, make the missing trials", merge(gate.Flag{Name: "finish"})},
	gate.ResumeEvolution: {"go on from here", again(gate.Flag{Name: "resume"})},
	gate.MeasureDrifted:  {"measure it too, with --only-drifted", again(onlyDrifted)},
	gate.AcceptTrials:    {"mend the candidate, or keep these trials", again(acceptRegressions)},
	gate.AcceptReport:    {"mend the candidate, or record this report", again(acceptRegressions)},
	gate.AcceptAtMerge: {
		"mend the candidate, or keep these trials: merge with --accept-regressions REASON", merge(acceptRegressions),
	},

	gate.Record:        {"", update()},
	gate.RecordDrifted: {"", update(onlyDrifted)},
	gate.RecordOnMain: {
		"undo any change to what both agents share, such as a lock file; " +
			"if there is none, mend the cause on the main branch, or record the fall there", update(acceptRegressions),
	},
	gate.RecordFuller:  {"record a fuller baseline", update()},
	gate.MendAndRecord: {"mend the candidate, or raise baseline_trials; then record a baseline", update()},
	gate.AcceptDrift:   {"undo the change to the tasks, or accept it", update(onlyDrifted)},
	gate.AcceptEditedFall: {
		"mend the candidate; or restore the baselines of {ref} and record the fall", update(onlyDrifted, acceptRegressions),
	},
}

// remedy ends with the command, so that it can be copied to the end of the line.
func remedy(lead string, f gate.Finding) string {
	parts := []string{strings.ReplaceAll(lead, "{ref}", f.Facts.Ref), f.Next.Advice}
	if f.Next.Command != nil {
		parts = append(parts, Line(*f.Next.Command))
	}
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), ": ")
}

func showTrial(f gate.Finding, typed gate.Command) *gate.Command {
	return &gate.Command{Name: "show", Dir: typed.Dir, Run: f.Next.Run, Task: f.TaskID, Trial: f.Trial}
}

func run(_ gate.Finding, typed gate.Command) *gate.Command { return new(Beside(typed, "run")) }

// merge repeats a merge, which is typed as the shards' command with their files. A shard has no files.
func merge(flags ...gate.Flag) maker {
	return func(_ gate.Finding, typed gate.Command) *gate.Command {
		if typed.Args == nil {
			return nil
		}
		return &gate.Command{Name: "merge", Dir: typed.Dir, Flags: flags, Args: typed.Args}
	}
}

func update(flags ...gate.Flag) maker {
	return func(_ gate.Finding, typed gate.Command) *gate.Command {
		return new(Beside(typed, "baseline update", flags...))
	}
}

// again repeats the command that is running, on the finding's run and with more flags.
func again(more ...gate.Flag) maker {
	return func(f gate.Finding, typed gate.Command) *gate.Command {
		if typed.Name == "" {
			return nil
		}
		typed.Run = f.Next.Run
		typed.Args = nil
		typed.Flags = slices.Concat(typed.Flags, more)
		return &typed
	}
}

// FromReport makes each step that would measure a baseline record the named report instead.
// It is for tasks that evalgate cannot run.
func FromReport(list []gate.Finding, report string, typed gate.Command) {
	for i, f := range list {
		f = Finding(f, typed)
		if f.Next.Command != nil && f.Next.Command.Name == "baseline update" {
			f.Next.Command.Flags = []gate.Flag{{Name: "from", Value: report}}
			list[i] = Finding(f, typed)
		}
	}
}
