package gate

// A Code says what kind of finding one is. Each has an entry in package wording.
type Code string

// Codes for drift, and for a baseline that cannot do its job.
const (
	TaskAdded       Code = "task_added"
	TaskRemoved     Code = "task_removed"
	TaskChanged     Code = "task_changed"
	TaskRenamed     Code = "task_renamed"
	NoBaseline      Code = "no_baseline"
	TasksUnrecorded Code = "tasks_unrecorded"
	ThinBaseline    Code = "thin_baseline"
	ThinForDrop     Code = "thin_for_drop"
	Blind           Code = "blind"
	PartBlind       Code = "part_blind"
	AllQuarantined  Code = "all_quarantined"
)

// Codes for the trials of one task.
const (
	TaskRegressed    Code = "task_regressed"
	CollapseUnproven Code = "collapse_unproven"
	TooManyErrors    Code = "too_many_errors"
	TooFewTrials     Code = "too_few_trials"
	GuardLost        Code = "guard_lost"
	TaskBelowControl Code = "task_below_control"
	TaskStale        Code = "task_stale"
	ControlErred     Code = "control_erred"
)

// Codes for a whole run.
const (
	SuiteRegressed    Code = "suite_regressed"
	SuiteCollapsed    Code = "suite_collapsed"
	SuiteSilent       Code = "suite_silent"
	SuiteSuspect      Code = "suite_suspect"
	SuiteBelowControl Code = "suite_below_control"
	SuiteStale        Code = "suite_stale"
	SuiteUnfinished   Code = "suite_unfinished"
	CutShort          Code = "cut_short"
	ShardAlone        Code = "shard_alone"
	InvariantFailed   Code = "invariant_failed"
	InvariantCutShort Code = "invariant_cut_short"
)

// Codes for limits. Finding.Limit names the limit.
const (
	NotAllPassed        Code = "not_all_passed"
	SuspectBlocked      Code = "suspect_blocked"
	RateUnderLimit      Code = "rate_under_limit"
	ScoreUnderLimit     Code = "score_under_limit"
	ScoreUnknown        Code = "score_unknown"
	DropOverLimit       Code = "drop_over_limit"
	OverLimit           Code = "over_limit"
	RatioOverLimit      Code = "ratio_over_limit"
	RatioUnproven       Code = "ratio_unproven"
	RatioWithinNoise    Code = "ratio_within_noise"
	RatioSkipped        Code = "ratio_skipped"
	LimitsSkipped       Code = "limits_skipped"
	FigureUnknown       Code = "figure_unknown"
	BaselineCostUnknown Code = "baseline_cost_unknown"
)

// Codes for two runs of an unchanged agent.
const (
	NoiseWithinLimit Code = "noise_within_limit"
	NoiseUnexplained Code = "noise_unexplained"
	NoiseExplained   Code = "noise_explained"
	NoiseUnfinished  Code = "noise_unfinished"
	NoiseCutShort    Code = "noise_cut_short"
)

// Codes for changes that lower the bar of a git ref.
const (
	SuiteMoved        Code = "suite_moved"
	SuiteIncomparable Code = "suite_incomparable"
	RemovedSinceRef   Code = "removed_since_ref"
	ChangedSinceRef   Code = "changed_since_ref"
	RenamedSinceRef   Code = "renamed_since_ref"
	CandidateUnknown  Code = "candidate_unknown"
	CandidateSwapped  Code = "candidate_swapped"
	CommandSwapped    Code = "command_swapped"
	SandboxWidened    Code = "sandbox_widened"
	SettingLoosened   Code = "setting_loosened"
	BaselineAltered   Code = "baseline_altered"
	BaselineLowered   Code = "baseline_lowered"
	FallAccepted      Code = "fall_accepted"
	RestAccepted      Code = "rest_accepted"
	BranchBehind      Code = "branch_behind"
)

// Codes for probes.
const (
	CheatAccepted    Code = "cheat_accepted"
	SolutionRejected Code = "solution_rejected"
	VerifiersFlaky   Code = "verifiers_flaky"
	AnswerLeaked     Code = "answer_leaked"
	MutantsSurvived  Code = "mutants_survived"
	JudgeUnlabelled  Code = "judge_unlabelled"
	JudgeDisagrees   Code = "judge_disagrees"
	ProbeErred       Code = "probe_erred"
	ProbesCutShort   Code = "probes_cut_short"
)

// Codes for recording a baseline, for evolving and for watching.
const (
	RunIncomplete     Code = "run_incomplete"
	TrialsUnjudged    Code = "trials_unjudged"
	FallNotRuledOut   Code = "fall_not_ruled_out"
	TaskLower         Code = "task_lower"
	SuiteLower        Code = "suite_lower"
	ResultsBlind      Code = "results_blind"
	EvolutionCutShort Code = "evolution_cut_short"
	GainNotHeldOut    Code = "gain_not_held_out"
	BudgetSpent       Code = "budget_spent"
)

// An Action says what to do about a finding. Each has an entry in package wording.
type Action string

// Actions that a person takes.
const (
	MendCandidate  Action = "mend_candidate"
	MendTask       Action = "mend_task"
	MendErrors     Action = "mend_errors"
	MendInvariant  Action = "mend_invariant"
	RaiseTrials    Action = "raise_trials"
	RaiseBudget    Action = "raise_budget"
	ReportCosts    Action = "report_costs"
	SelectMore     Action = "select_more"
	LiftQuarantine Action = "lift_quarantine"
	ApproveChange  Action = "approve_change"
	ApproveFall    Action = "approve_fall"
	CatchUp        Action = "catch_up"
	ReadBranch     Action = "read_branch"
	UseFinishedRun Action = "use_finished_run"
	UseLongerRun   Action = "use_longer_run"
	RerunGate      Action = "rerun_gate"
	RerunTrials    Action = "rerun_trials"
	MergeShards    Action = "merge_shards"
	AcceptAtMerge  Action = "accept_at_merge"
)

// Actions that a command takes.
const (
	ShowTrial        Action = "show_trial"
	SeeFailures      Action = "see_failures"
	RunAgain         Action = "run_again"
	Resume           Action = "resume"
	ResumeShard      Action = "resume_shard"
	ResumeAndMerge   Action = "resume_and_merge"
	FinishMerge      Action = "finish_merge"
	ResumeEvolution  Action = "resume_evolution"
	Record           Action = "record"
	RecordDrifted    Action = "record_drifted"
	RecordFuller     Action = "record_fuller"
	RecordOnMain     Action = "record_on_main"
	MendAndRecord    Action = "mend_and_record"
	MeasureDrifted   Action = "measure_drifted"
	AcceptDrift      Action = "accept_drift"
	AcceptTrials     Action = "accept_trials"
	AcceptReport     Action = "accept_report"
	AcceptEditedFall Action = "accept_edited_fall"
)
