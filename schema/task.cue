package schema

// The contents of tasks/<id>/task.cue, or one entry of a suite's tasks.
#Task: #TaskFields & {verifiers!: [...or([for v in #Verifiers {v}])]}

// A task, with a goal and verifiers. The shape of each verifier depends on its kind.
#TaskFields: {
	// The task's id. It must equal the folder's name or the key in tasks.
	id?: string

	// What the candidate is asked to do, as text that is not blank.
	goal!: string & =~"\\S"

	// Labels for filters and limits, as a list of strings.
	tags?: [...string & !=""]

	// What judges the workspace: a list of at least one verifier. All must pass.
	verifiers!: [_, ...]

	// A commit of a local git repository, whose files come under any other starting files.
	repo?: {
		// The repository, or a folder in it, relative to the suite's folder.
		path!: string & !=""

		// The commit's full id, as git rev-parse prints it.
		commit!: string & =~"^[0-9a-f]{40}([0-9a-f]{24})?$"
	}

	// The starting files, beside any in buggy/.
	setup?: #Inline

	// The reference solution, beside any files in expected/. Never shown.
	expected?: #Solution

	// Starting files or folders that the reference solution removes, as a list of paths.
	deletes?: [...#Path]

	// Whether the right answer is to change nothing: true or false. It needs a wrong solution.
	no_change?: bool

	// Solutions that must fail, by name, beside any in wrong/.
	wrong?: [string]: #Solution

	// Other solutions that must pass, by name, beside any in also_right/.
	also_right?: [string]: #Solution

	// Probes that make no sense for this task, as a list of names.
	skip_probes?: [...#Probe]

	// Files added for the verifiers, beside any in hidden/. Never shown.
	hidden?: #Inline

	// Files or folders of the suite that join the hidden files at the same path.
	shared?: [...#Path]

	// The paths whose edits reach the verifiers, as a list of globs such as
	// "src/**". A test or a runner hook needs a glob that names it.
	editable?: [...#Path]

	// The id that this task had in the baseline.
	renamed_from?: string & !=""

	// Planned trials for this task, in place of the suite's.
	trials?: #Trials

	// The candidate's time limit on this task, in place of its own.
	timeout?: #Duration

	// The container image that the task's commands run in, in place of the suite's.
	image?: #Image

	// Servers that each trial has to itself, by name, beside the suite's.
	services?: #Services

	// What installs or builds the task's dependencies, in place of the suite's.
	prepare?: #Prepare

	// Programs that must be on PATH, as a list of names.
	requires?: [...string & !=""]
}

// Files written out in CUE.
#Inline: {
	// A map from each path to the file's text.
	files!: [string]: string
}

// An attempt written out in CUE: any of files, answer and tool_calls.
#Solution: {
	// A map from each path to the file's text.
	files?: [string]: string

	// The answer: text, or any other value, which stands for its JSON.
	answer?: _

	// The tool calls, as a list of {name, args} in their order.
	tool_calls?: [...#ToolCall]
}

// A call of a tool, with name and args.
#ToolCall: {
	// The tool's name.
	name!: string & !=""

	// Its arguments, as a struct.
	args?: {...}
}

// The contents of a task.json, which may stand in for task.cue.
#TaskJSON: {
	// The task's id, which need not equal the folder's name.
	id!: string & !=""

	// What the candidate is asked to do, as text that is not blank.
	goal!: string & =~"\\S"

	// The one verifier: its name and args.
	verifier!: {
		// One of the keys of #VerifierArgs.
		name!: string

		// The verifier's arguments.
		args!: {...}
	}
}

// The args of each verifier in a task.json.
#VerifierArgs: {
	file_equals: {
		path!: #Path

		// Whether to ignore newlines at the end: true or false.
		normalize_trailing_newline?: bool
	}
	regex_match: {
		path!:    #Path
		pattern!: #Pattern
	}
	shell_exit_zero: {
		// The command, as a list of at least one word.
		argv!: [string & !="", ...string]

		// The time limit in seconds, from 0.001 to 86400.
		timeout_seconds?: number & >=0.001 & <=86400
	}
}
