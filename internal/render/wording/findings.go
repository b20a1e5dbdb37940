package wording

import (
	"fmt"
	"math"

	"evalgate/gate"
	"evalgate/internal/text"
)

// An entry words the findings of one code.
type entry struct {
	next    gate.Action // the step to take, unless the finding's maker knows a better one
	message func(gate.Facts) string
}

var findings = map[gate.Code]entry{
	gate.TaskAdded: {gate.AcceptDrift, func(f gate.Facts) string {
		return "added: it is not in " + against(f)
	}},
	gate.TaskRemoved: {gate.AcceptDrift, func(f gate.Facts) string {
		return "removed: it is in " + against(f) + " but not in the suite"
	}},
	gate.TaskChanged: {gate.AcceptDrift, func(f gate.Facts) string {
		return "changed: its goal, verifiers, limits or files differ from " + against(f)
	}},
	gate.TaskRenamed: {gate.AcceptDrift, func(f gate.Facts) string {
		return fmt.Sprintf("renamed: it is %q in %s", f.From, against(f))
	}},
	gate.NoBaseline: {gate.Record, fixed("no task has a baseline")},
	gate.TasksUnrecorded: {gate.RecordDrifted, func(f gate.Facts) string {
		return "no baseline has these new or changed tasks, so they cannot be judged: " + text.Some(f.Names)
	}},
	gate.ThinBaseline: {gate.RecordFuller, func(f gate.Facts) string {
		return fmt.Sprintf("the baseline is too thin: with %s, not even a collapse could be proven; it needs %d",
			trials(f.Trials), f.Needed)
	}},
	gate.ThinForDrop: {gate.RecordFuller, func(f gate.Facts) string {
		return fmt.Sprintf("the baseline is too thin for detect_drop %v: it has %s and needs about %d",
			f.Bound, trials(f.Trials), f.Needed)
	}},
	gate.Blind: {gate.MendAndRecord, func(f gate.Facts) string {
		return against(f) + " passes so seldom that not even a total collapse could be proven, so this gate cannot block"
	}},
	gate.PartBlind: {gate.SelectMore, func(f gate.Facts) string {
		return "not even a total collapse of the selected tasks could be proven against " + against(f)
	}},
	gate.AllQuarantined: {gate.LiftQuarantine, fixed("every task is quarantined, so nothing is guarded")},

	gate.TaskRegressed: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("regressed: %s (p = %.2g)", passed(f), f.PValue)
	}},
	gate.TaskBelowControl: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("regressed: passed %v fresh trials, against %v for the control "+
			"(the base's agent, run beside it) and %v in the baseline", f.Pairs.Change, f.Pairs.Control, f.Baseline)
	}},
	gate.TaskStale: {gate.RecordOnMain, func(f gate.Facts) string {
		return "stale: " + passed(f) + ", " + baseFailsToo(f)
	}},
	gate.ControlErred: {gate.MendErrors, func(f gate.Facts) string {
		return passed(f) + ", and errors of the control (the base's agent) left too little evidence"
	}},
	gate.SuiteBelowControl: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("the suite regressed: its fresh trials passed %v, against %v for the control "+
			"(the base's agent, run beside them); pass@1 went from %s", f.Pairs.Change, f.Pairs.Control, Change(f.Change))
	}},
	gate.SuiteStale: {gate.RecordOnMain, func(f gate.Facts) string {
		return fmt.Sprintf("the baseline is stale: pass@1 went from %s, %s", Change(f.Change), baseFailsToo(f))
	}},
	gate.SuiteUnfinished: {gate.RunAgain, fixed("the test of the suite as a whole lacks trials")},
	gate.CollapseUnproven: {gate.RaiseTrials, func(f gate.Facts) string {
		return passed(f) + "; proving a collapse takes " + trials(f.Needed)
	}},
	gate.TooManyErrors: {gate.MendErrors, func(f gate.Facts) string {
		return text.Count(f.Errors, "error") + " left too little evidence: " + passed(f)
	}},
	gate.TooFewTrials: {gate.RaiseTrials, func(f gate.Facts) string {
		return passed(f) + "; that is too few trials to decide"
	}},
	gate.GuardLost: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("it would no longer be guarded: passed %v, against %v in %s", f.Current, f.Baseline, f.Version)
	}},

	gate.SuiteRegressed: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("the suite regressed: %d tasks fell, and pass@1 went from %s, p = %.2g",
			f.Tasks, Change(f.Change), f.PValue)
	}},
	gate.SuiteCollapsed: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("the suite collapsed: no trial passed, in %d a task; pass@1 went from %s",
			f.Trials, Change(f.Change))
	}},
	gate.SuiteSilent: {gate.RaiseTrials, func(f gate.Facts) string {
		return fmt.Sprintf("no trial passed; proving that the suite collapsed takes %d a task", f.Needed)
	}},
	gate.SuiteSuspect: {gate.RaiseTrials, func(f gate.Facts) string {
		return "pass@1 went from " + Change(f.Change) + "; that looks worse, on too few trials for proof"
	}},
	gate.CutShort: {gate.MendErrors, func(f gate.Facts) string {
		return "the run was cut short: " + f.Reason
	}},
	gate.ShardAlone: {gate.MergeShards, func(f gate.Facts) string {
		return "this is shard " + f.Name + " alone; join them all with: evalgate merge"
	}},
	gate.InvariantFailed: {gate.MendInvariant, func(f gate.Facts) string {
		return fmt.Sprintf("invariant %q %s", f.Name, f.Reason)
	}},
	gate.InvariantCutShort: {gate.RunAgain, func(f gate.Facts) string {
		return fmt.Sprintf("invariant %q was cut short: %s", f.Name, f.Reason)
	}},

	gate.NotAllPassed: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("passed only %v", f.Current)
	}},
	gate.SuspectBlocked: {gate.MendCandidate, passed},
	gate.RateUnderLimit: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("pass@1 is %.3f, under the limit of %v", f.Value, f.Bound)
	}},
	gate.ScoreUnderLimit: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("the mean score is %.3f, under the limit of %v", f.Value, f.Bound)
	}},
	gate.ScoreUnknown: {gate.MendTask, fixed("cannot be checked, since no trial has a score; " +
		"add a score verifier, or use min_pass_rate")},
	gate.DropOverLimit: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("pass@1 fell from %.3f to %.3f, by more than the limit of %v", f.Before, f.Value, f.Bound)
	}},
	gate.OverLimit: {gate.MendCandidate, func(f gate.Facts) string {
		return figure(f, f.Value) + " is over the limit of " + figure(f, f.Bound)
	}},
	gate.RatioOverLimit: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("%s (p = %.2g)", overRatio(f), f.PValue)
	}},
	gate.RatioUnproven: {gate.RaiseTrials, func(f gate.Facts) string {
		return overRatio(f) + ", on too few trials to tell from noise; raise trials"
	}},
	gate.RatioWithinNoise: {"", func(f gate.Facts) string {
		return fmt.Sprintf("%s, but noise can explain that (p = %.2g)", overRatio(f), f.PValue)
	}},
	gate.RatioSkipped: {"", func(f gate.Facts) string {
		return fmt.Sprintf("was skipped: the baseline is from %s and this run from %s", f.From, f.To)
	}},
	gate.LimitsSkipped: {"", func(f gate.Facts) string {
		return "the limits of " + f.Name + " on pass rate, score, cost and time were not checked: " +
			"they cover tasks outside this part"
	}},
	gate.FigureUnknown: {gate.ReportCosts, fixed("cannot be checked, since the figure is unknown for some trials; " +
		"a candidate reports cost_units in $EVALGATE_RESULT")},
	gate.BaselineCostUnknown: {gate.ReportCosts, fixed(
		"cannot be checked, since the baseline's cost is unknown; record a baseline with costs")},

	gate.NoiseWithinLimit: {"", func(f gate.Facts) string {
		return moved(f, "within")
	}},
	gate.NoiseUnexplained: {gate.MendErrors, func(f gate.Facts) string {
		return fmt.Sprintf("%s Sampling does not explain that (p = %.2g): "+
			"something outside the suite differed between the runs.", moved(f, "over"), f.PValue)
	}},
	gate.NoiseExplained: {gate.RaiseTrials, func(f gate.Facts) string {
		return fmt.Sprintf("%s Sampling explains that (p = %.2g); about %s a task would settle it.",
			moved(f, "over"), f.PValue, trials(f.Needed))
	}},
	gate.NoiseUnfinished: {gate.MendErrors, func(f gate.Facts) string {
		return fmt.Sprintf("Trials are missing: both runs finished only %d of %s.",
			f.Change.Tasks, text.Count(f.Tasks, "task"))
	}},
	gate.NoiseCutShort: {gate.MendErrors, fixed("Trials are missing: a run was cut short.")},

	gate.SuiteMoved: {gate.ApproveChange, func(f gate.Facts) string {
		return fmt.Sprintf("the suite is new here, and %s, which %s has, is gone", f.Name, f.Ref)
	}},
	gate.SuiteIncomparable: {gate.ApproveChange, func(f gate.Facts) string {
		return fmt.Sprintf("the suite at %s cannot be compared with this one: %s", f.Ref, f.Reason)
	}},
	gate.RemovedSinceRef: {gate.ApproveChange, func(f gate.Facts) string {
		return "removed: " + f.Ref + " has it"
	}},
	gate.ChangedSinceRef: {gate.ApproveChange, func(f gate.Facts) string {
		return "changed: its goal, verifiers, limits or files differ from those at " + f.Ref
	}},
	gate.RenamedSinceRef: {gate.ApproveChange, func(f gate.Facts) string {
		return fmt.Sprintf("renamed: it is %q at %s; say so with renamed_from", f.From, f.Ref)
	}},
	gate.CandidateUnknown: {gate.ApproveChange, func(f gate.Facts) string {
		return fmt.Sprintf("candidate %q is not in the suite at %s", f.Name, f.Ref)
	}},
	gate.CandidateSwapped: {gate.ApproveChange, func(f gate.Facts) string {
		return fmt.Sprintf("the candidate was swapped: %q for %q", f.To, f.From)
	}},
	gate.CommandSwapped: {gate.ApproveChange, func(f gate.Facts) string {
		return fmt.Sprintf("candidate %q was swapped: it runs %s in place of %s", f.Name, f.To, f.From)
	}},
	gate.SandboxWidened: {gate.ApproveChange, func(f gate.Facts) string {
		return "the sandbox was opened wider: " + altered(f)
	}},
	gate.SettingLoosened: {gate.ApproveChange, altered},
	gate.BaselineAltered: {gate.ApproveChange, altered},
	gate.BaselineLowered: {gate.ApproveChange, func(f gate.Facts) string {
		return fmt.Sprintf("%s replaces baseline %s with a lower bar for %s; "+
			"to add tasks and keep the rest, use baseline update --only-drifted", f.Name, f.Version, text.Some(f.Names))
	}},
	gate.FallAccepted: {gate.ApproveFall, func(f gate.Facts) string {
		fell := "it fell"
		if f.Tasks > 0 {
			fell = text.Count(f.Tasks, "task") + " together went"
		}
		return fmt.Sprintf("%s from %v at %s to %v in baseline %s, for the reason %q",
			fell, f.Baseline, f.Ref, f.Current, f.Version, f.Reason)
	}},
	gate.RestAccepted: {gate.ApproveFall, func(f gate.Facts) string {
		return fmt.Sprintf("baseline %s also takes the place of the one at %s for %s, no lower there: %s",
			f.Version, f.Ref, text.Count(len(f.Names), "task"), text.Some(f.Names))
	}},
	gate.BranchBehind: {gate.CatchUp, func(f gate.Facts) string {
		return fmt.Sprintf("this branch is behind %s, where the suite or its baselines have changed since commit %.12s",
			f.Ref, f.From)
	}},
	gate.TaskLower: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("lower, short of proof: passed %v, against %v in %s", f.Current, f.Baseline, f.Version)
	}},
	gate.SuiteLower: {gate.MendCandidate, func(f gate.Facts) string {
		return fmt.Sprintf("a fall of the suite, so every task that was measured: over %s, pass@1 went from %s",
			text.Count(f.Change.Tasks, "task"), Change(f.Change))
	}},

	gate.CheatAccepted: {gate.MendTask, func(f gate.Facts) string {
		return fmt.Sprintf("probe %s passed: the verifiers accept %s", f.Probe, f.Name)
	}},
	gate.SolutionRejected: {gate.MendTask, func(f gate.Facts) string {
		return f.Name + " fails"
	}},
	gate.VerifiersFlaky: {gate.MendTask, func(f gate.Facts) string {
		return fmt.Sprintf("the verifiers are flaky: %s passed %v", f.Name, f.Current)
	}},
	gate.AnswerLeaked: {gate.MendTask, func(f gate.Facts) string {
		return "probe leak: the candidate can see " + f.Name
	}},
	gate.MutantsSurvived: {gate.MendTask, func(f gate.Facts) string {
		return fmt.Sprintf("the verifiers reject %d of %d mutants, under the limit of %v",
			f.Current.Passes, f.Current.Trials, f.Bound)
	}},
	gate.JudgeUnlabelled: {gate.MendTask, fixed("the judge lacks labelled examples of both a pass and a failure")},
	gate.JudgeDisagrees: {gate.MendTask, func(f gate.Facts) string {
		return fmt.Sprintf("the judge agrees with %d of its %d examples; it needs min_agreement of %v, "+
			"and some of each label", f.Current.Passes, f.Current.Trials, f.Bound)
	}},
	gate.ProbeErred: {gate.MendErrors, func(f gate.Facts) string {
		return "probe " + f.Probe + " erred, so the verifiers are unproven"
	}},
	gate.ProbesCutShort: {gate.RunAgain, func(f gate.Facts) string {
		return "the probes were cut short: " + f.Reason
	}},

	gate.RunIncomplete: {gate.MendErrors, func(f gate.Facts) string {
		return "the run is incomplete: " + f.Reason
	}},
	gate.TrialsUnjudged: {gate.RerunTrials, func(f gate.Facts) string {
		return fmt.Sprintf("only %d of its %s were judged, with %s",
			f.Trials, text.Count(f.Needed, "planned trial"), text.Count(f.Errors, "error"))
	}},
	gate.FallNotRuledOut: {gate.RaiseTrials, func(f gate.Facts) string {
		return passed(f) + "; that is too few trials to rule out a regression"
	}},
	gate.ResultsBlind: {gate.SeeFailures, fixed(
		"the candidate passes so seldom that not even a total collapse could be proven against these results")},
	gate.EvolutionCutShort: {gate.ResumeEvolution, func(f gate.Facts) string {
		return "it was cut short: " + f.Reason
	}},
	gate.GainNotHeldOut: {gate.ReadBranch, func(f gate.Facts) string {
		return "the gain does not show on the held-out tasks: pass@1 went from " + Change(f.Change)
	}},
	gate.BudgetSpent: {gate.RaiseBudget, func(f gate.Facts) string {
		return f.Reason
	}},
}

func fixed(message string) func(gate.Facts) string {
	return func(gate.Facts) string { return message }
}

func trials(n int) string { return text.Count(n, "trial") }

// against names the old side of a comparison.
func against(f gate.Facts) string {
	switch {
	case f.Ref != "":
		return f.Ref
	case f.Version != "":
		return "baseline " + f.Version
	}
	return "the baseline"
}

func passed(f gate.Facts) string {
	return fmt.Sprintf("passed %v, against %v in the baseline", f.Current, f.Baseline)
}

func baseFailsToo(f gate.Facts) string {
	if f.Pairs.Control.Trials == 0 {
		return "but the agent is identical to the base's, so the base fails too"
	}
	return fmt.Sprintf("but the base fails too: its agent passed %v just now", f.Pairs.Control)
}

func overRatio(f gate.Facts) string {
	return fmt.Sprintf("%s is over %v times the baseline's %s", figure(f, f.Value), f.Bound, figure(f, f.Before))
}

func moved(f gate.Facts, side string) string {
	points := 100 * math.Abs(f.Change.Delta)
	return fmt.Sprintf("pass@1 moved by %.1f points, %s the limit of %.4g.", points, side, 100*f.Bound)
}

// altered names a setting or a file, and says what was done to it.
func altered(f gate.Facts) string { return f.Name + " " + f.Reason }
