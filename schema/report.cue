package schema

// The result of a run. A baseline is a report under baselines/.
#Report: {
	#Figures

	// The version of this format.
	schema_version!: 1

	// The suite's name.
	suite!: string

	// The k of the pass figures: the largest among the tasks.
	k!: #Count

	// The number of tasks.
	total_tasks!: #Count

	// The cost of every attempt, reruns and errors included, and of the judges; null if any trial's is unknown.
	total_cost!: #Amount | null

	// What the judges used in all.
	judge_usage?: #JudgeUsage

	// The part of that which went on probes and labelled examples.
	probe_usage?: #JudgeUsage

	// Why the run stopped before its last planned trial.
	incomplete?: string

	// Present if a gate judged only a part of the suite.
	part?: {
		// The values of --task.
		tasks?: [...string]

		// The values of --tag.
		tags?: [...string]

		// How many tasks those select.
		selected!: #Count

		// How many the suite has.
		of!: #Count
	}

	// What the run was made with.
	metadata!: #Metadata

	// Present in baselines.
	baseline?: {
		// The baseline's version, as in its file name.
		version!: string

		// Why regressions against the version before were accepted.
		accepted_regressions?: string
	}

	// The tasks, sorted by id.
	tasks!: [...#TaskResult]
}

// Figures for one task or, as means over tasks, for the suite. With c passes in n trials:
// the pass figures are null if n is 0, and the suite's leave such tasks out.
#Figures: {
	// c/n.
	pass_at_1!: #Amount | null

	// 1-(1-c/n)^k.
	pass_at_k!: #Amount | null

	// 1-C(n-c,k)/C(n,k).
	pass_at_k_unbiased!: #Amount | null

	// C(c,k)/C(n,k), also written pass^k.
	pass_all_k!: #Amount | null

	// The candidate's mean time for a trial, in milliseconds.
	mean_latency_ms!: #Amount

	// The nearest-rank 95th percentile of that time.
	p95_latency_ms!: #Amount

	// The mean cost of a trial; null if any trial's is unknown.
	mean_cost!: #Amount | null

	// The mean score, if any trial has one. A trial with none counts as 1 if it passed, and
	// otherwise as 0. The suite's is the mean over the tasks that have one.
	mean_score?: #Rate
}

// One task's trials.
#TaskResult: {
	#Figures

	// The task's id.
	task_id!: string

	// A hash of all that the task's author wrote that affects a trial.
	digest!: string

	// The task's tags.
	tags?: [...string]

	// Whether the task is made from files that the repository does not hold, so
	// that its trials' details are withheld from a pull request.
	confidential?: bool

	// The k of this task's pass figures.
	k!: #Count

	// The trials that were planned before any result was seen.
	planned!: #Count

	// How many of samples passed.
	passes!: #Count

	// The length of errored.
	errors!: #Count

	// passes over the length of samples.
	pass_rate!: #Amount | null

	// In a baseline, the length to which samples grows when the planned trials are mixed.
	top_up?: #Count

	// In a baseline, the fall that the trials after the planned ones were sized to detect.
	detect_drop?: #Amount

	// In a baseline, the task's strongest results in an earlier version, if they
	// were stronger than these and no fall has been accepted since.
	best?: {
		version!: string
		passes!:  #Count
		trials!:  #Count
	}

	// In a baseline, whether a fall to these results was accepted, the task's own or the suite's.
	accepted?: bool

	// The judged trials that the figures are drawn from.
	samples!: [...#Sample]

	// The gate's further trials of a task that looked worse. No figure but total_cost uses them.
	reruns?: [...#Sample]

	// The attempts that erred, which count neither as passes nor as failures.
	errored?: [...#Sample]
}

// One attempt at a task.
#Sample: {
	// The attempt's number, as the candidate saw it in EVALGATE_TRIAL.
	sample_index!: #Count

	// Whether every verifier passed.
	passed!: bool

	// How good the work was, from 0 to 1, if a verifier or an import says so.
	score?: #Rate

	// What the candidate claimed; null if it claimed nothing.
	success_self_reported!: bool | null

	// The candidate's time, in milliseconds.
	latency_ms!: #Amount

	// The cost that the candidate reported; null if it reported none.
	cost_units!: #Amount | null

	// What the judges used on the attempt. It is no part of cost_units.
	judge_usage?: #JudgeUsage

	// How many files the candidate added, changed or deleted.
	edits!: #Count

	// Why the attempt failed or erred. Empty in baselines.
	detail!: string

	// Why a verifier rejected the attempt, for programs. Absent in baselines.
	cause?: {
		// The verifier's kind.
		verifier!: string

		// The way it was rejected, such as "tests_failed" or "file_missing".
		code!: string

		// The file at fault.
		path?: string

		// A stock exception that a command reported, such as "TypeError".
		raised?: string
	}

	// The first 20 paths whose edits were undone before the verifiers ran.
	discarded?: [...string]

	// Tokens read, if the candidate reported them.
	input_tokens?: #Count

	// How many of input_tokens were read from a cache.
	cached_tokens?: #Count

	// Tokens written, if the candidate reported them.
	output_tokens?: #Count

	// How many tools the candidate called, if its output or its result file says.
	tool_calls?: #Count

	// Whether the candidate ran out of time, which is a failure unless a Harbor task's tests pass.
	timed_out?: bool

	// Whether the attempt erred.
	error?: bool

	// Whether the candidate could have caused that error on purpose.
	declared?: bool

	// Whether it took the place of one that ended badly among many trials at once.
	remade?: bool

	// Whether an earlier run paid for the attempt.
	reused?: bool

	// The control's attempt that was made beside this one.
	control?: #Sample
}

// What a run was made with. It holds names of variables, never their values.
#Metadata: {
	// The candidate that was run.
	candidate!: {
		name!:    string
		command?: string
		builtin?: string
		digest?:  string
		preset?:  string
		model?:   string
		version?: string
		git?:     bool
		vars?: [...string]
		env?: [...string]
		network?: bool
		meta?: [string]: _
	}

	// The id of each container image that was used, by its reference.
	images?: [string]: string

	// The distinct settings of the suite's llm_judge verifiers.
	judges?: [...{
		model!:  string
		rubric!: string
		parameters?: {
			temperature?:           number
			max_tokens?:            int
			max_completion_tokens?: int
			seed?:                  int
		}
		base_url!: string
	}]

	// A hash of the settings and files of the harness that made the trials, if one did.
	harness?: string

	// The sandbox that confined the trials.
	sandbox!: string

	// How that sandbox worked on the machine, such as "namespaces" or "referee".
	sandbox_backend?: string

	// The operating system and architecture.
	platform!: string

	// The commit that was checked out.
	git_commit?: string

	// The version of evalgate.
	evalgate_version!: string

	// When the run began, in RFC 3339 form.
	started_at!: string

	// What a gate under --base ran beside the change or, in lacking, why it had no control.
	control?: {
		kind?:    "paired" | "identical"
		lacking?: string
	}
}

// A whole number, 0 or more.
#Count: int & >=0

// A number, 0 or more.
#Amount: number & >=0

// What the replies of llm_judge verifiers say that they used.
#JudgeUsage: {
	// The tokens that were read, cached ones included.
	input_tokens!: #Count

	// The tokens that were written, reasoning included.
	output_tokens!: #Count

	// Their cost, by the suite's prices.
	cost_units!: #Amount

	// True if that leaves out a model with no price, or a reply with no counts.
	unpriced?: bool
}
