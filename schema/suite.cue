package schema

// The contents of evalgate.cue.
#Suite: {
	// The suite's name, recorded in every report.
	suite!: string & !=""

	// The fewest trials of each task, from 1 to 10000. Without it run makes 3, and
	// the gate chooses each task's trials itself.
	trials?: #Trials

	// Trials for each task when recording a baseline, from 1 to 10000. It is 10 by
	// default, or 1 if the gate's scope is the suite.
	baseline_trials: *[if gate.scope == "suite" {1}, 10][0] | #Trials

	// How often a trial that errs is tried again, from 0 to 10.
	retries: *3 | int & >=0 & <=10

	// The wait before the first retry, such as "1s". It doubles each time.
	retry_delay: *"1s" | #Duration

	// The agents that can be tested, by name.
	candidates!: [string]: #Candidate

	// The candidate to use when there are several and no --candidate flag.
	default_candidate?: string

	// Tasks declared here and not in folders, by id. Each is a #Task.
	tasks?: [string]: _

	// Files whose rows are tasks, by name.
	datasets?: [string]: #Dataset

	// An evaluation harness that has the tasks, in place of any here.
	harness?: #Harness

	// Deterministic checks by name. The gate runs each once, before any trial.
	invariants?: [string]: #Invariant

	// How trials are confined: "auto" for this machine's sandbox, or "none".
	sandbox: *"auto" | "none"

	// The container image for each task that has none of its own.
	image?: #Image

	// Servers that each trial of every task has to itself, by name.
	services?: #Services

	// What installs or builds dependencies, for each task that has no prepare of its own.
	prepare?: #Prepare

	// Files and folders that candidates and verifiers may read, as a list of paths.
	read?: [...string & !=""]

	// The most that one trial may write, in MiB, from 1 to 1000000. More is a failure.
	disk_mb: *4096 | int & >=1 & <=1000000

	// What blocks a change.
	gate: #Gate

	// How evalgate evolve improves the candidate.
	evolve: #Evolve

	// What one run may spend.
	budget: #Budget

	// What tokens cost, by model, for judges and for candidates that report tokens and no cost.
	prices?: [string]: #Price
}

// The cost of a million tokens of each kind.
#Price: {
	// The cost of a million input tokens, 0 or more.
	input!: number & >=0

	// The cost of a million output tokens, 0 or more. Reasoning counts as output.
	output!: number & >=0

	// The cost of a million tokens read from the cache, 0 or more. It is input by default.
	cache_read?: number & >=0

	// The cost of a million tokens written to the cache, 0 or more. It is input by default.
	cache_write?: number & >=0
}

// A stock agent: "claude-code", "codex", "gemini-cli" or "opencode".
#Agent: "claude-code" | "codex" | "gemini-cli" | "opencode"

// A file or folder's path, relative to the suite's folder, or {text: "..."}.
#Laid: string & !="" | {text!: string}

// An agent under test, with a preset, run or builtin.
#Candidate: {
	// The stock agent whose settings, in presets.cue, stand for the fields left out.
	preset?: #Agent

	// The model's name. It is recorded, priced and passed as EVALGATE_MODEL.
	model?: string & !=""

	// The command that attempts a task: a string for sh -c, or an argv list.
	run?: #Command

	// Further arguments, as a list: the end of an argv list, or "$@" in a string.
	args?: [...string]

	// The program that must be installed, by name or path. It is $0 in a string.
	program?: string & !=""

	// The command that installs the program, as a string. It is shown, never run.
	install?: string

	// The command that prints the agent's version: a string for sh -c, or an argv list.
	version?: #Command

	// The agent whose JSON events the command prints, to read usage and errors from.
	output?: #Agent

	// A built-in: "apply_known_fixes" applies the reference solution, and
	// "fake_success" does nothing and claims success.
	builtin?: "apply_known_fixes" | "fake_success"

	// The candidate's own files and folders, relative to the suite's folder.
	files?: [...string & !=""]

	// What builds the agent from its files. It then runs from a copy of the result.
	prepare?: #Prepare

	// Further paths that it may read, which are neither in its digest nor watched.
	read?: [...string & !=""]

	// Environment variables to pass through, by name. Their values are secrets.
	env?: [...#EnvName]

	// Variables that are passed like env, of which at least one must be set.
	keys?: [...#EnvName]

	// Variables that say how to reach the model, by name. They are passed like env.
	gateway?: [...#EnvName]

	// Variables with fixed values, which are not secret. An empty one is left unset.
	vars?: [#EnvName]: string

	// Files to put in each trial, by the path that they get there.
	lay?: {
		// In the workspace. They are not edits, and are gone before verification.
		workspace?: [string]: #Laid

		// In the candidate's HOME.
		home?: [string]: #Laid
	}

	// Servers that are a part of the agent, by name. They have its variables, paths and network.
	services?: #Services

	// Whether each workspace is a new git repository with one commit: true or false.
	git?: bool

	// Whether the candidate may use the network: true or false.
	network: *false | bool

	// The time limit for one trial, such as "10m". A task's own timeout wins.
	timeout: *"10m" | #Duration

	// Anything to record in reports, such as the model's name.
	meta?: [string]: _
}

// A deterministic check that must pass.
#Invariant: {
	// The command, run in the suite's folder: a string for sh -c, or an argv list.
	run!: #Command

	// The time limit, such as "10m".
	timeout: *"10m" | #Duration
}

// What blocks a change. Limits set here apply to the suite as a whole.
#Gate: {
	#Limits

	// The most often that the statistical tests may block an unchanged agent,
	// from 0.0001 to 0.5.
	false_alarm_rate: *0.05 | number & >=0.0001 & <=0.5

	// What is tested: "tasks" for each task and the suite, or "suite" for the suite alone.
	scope: *"tasks" | "suite"

	// Whether, under --base, the ref's agent confirms what looks worse: true or false.
	control: *true | bool

	// Whether a fall that the ref's agent shows too may pass: true or false.
	allow_stale: *false | bool

	// The versions of the baseline to use, as a constraint such as "~1.4".
	baseline?: string & !=""

	// The probes that run before any trial, as a list of names.
	probes: *["reference", "fake_success", "wrong", "judge"] | [...#Probe]

	// The share of each task's mutants that its verifiers must reject, from 0 to 1.
	min_mutation_score?: #Rate

	// Limits on the tasks that carry a tag, taken together.
	tags?: [string]: #TaskLimits

	// Limits on one task, by id.
	tasks?: [string]: #TaskLimits
}

// Limits on a tag or a task.
#TaskLimits: {
	#Limits

	// A fall in pass rate to catch with 80% power, from 0.05 to 0.9. It sizes
	// each task's baseline and reruns.
	detect_drop?: number & >=0.05 & <=0.9

	// Why these tasks must not block, in words. They are still run and shown.
	quarantine?: string & =~"\\S"
}

// Limits on the suite, a tag or a task.
#Limits: {
	// Whether every trial must pass: true or false.
	must_pass?: bool

	// The lowest pass@1 allowed, from 0 to 1.
	min_pass_rate?: #Rate

	// The lowest mean score allowed, from 0 to 1, over the tasks that have scores.
	min_score?: #Rate

	// The largest observed fall in pass@1 allowed, from 0 to 1. Noise is not allowed for.
	max_drop?: #Rate

	// Whether a task that looks worse blocks without proof: true or false.
	block_suspect?: bool

	// The highest mean cost of a trial, 0 or more, in the candidate's own units.
	max_mean_cost?: number & >=0

	// The highest mean latency, such as "90s".
	max_mean_latency?: #Duration

	// The highest p95 latency, such as "5m".
	max_p95_latency?: #Duration

	// The highest mean cost as a multiple of the baseline's, 1 or more.
	max_mean_cost_ratio?: number & >=1

	// The highest mean latency as a multiple of the baseline's, 1 or more.
	max_mean_latency_ratio?: number & >=1

	// The highest p95 latency as a multiple of the baseline's, 1 or more.
	max_p95_latency_ratio?: number & >=1
}

// What one run may spend. A run cut short is inconclusive.
#Budget: {
	// The most trials of the candidate, reruns and retries included, 1 or more.
	trials?: int & >=1

	// The cost after which no trial starts, above 0, in the candidate's own units.
	cost?: number & >0

	// The wall time after which trials are stopped, such as "30m".
	time?: #Duration
}
