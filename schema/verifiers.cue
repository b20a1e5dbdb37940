package schema

// The kinds of verifier, by name.
#Verifiers: [Kind=string]: kind!: Kind

// Passes when the candidate's answer meets every condition that is given.
#Verifiers: answer: {
	// The whole answer: text, or a list of texts of which any will do.
	equals?: #Phrases

	// Words that it must hold: text, or a list of texts that must all be there.
	contains?: #Phrases

	// Words that it may not hold: text, or a list of texts.
	lacks?: #Phrases

	// A pattern that must match in it. ^ and $ match at each line's start and end.
	matches?: #Pattern

	// Its last number: a number, or text such as "1,234.50".
	number?: #Figure

	// How far that may be off: a number, or text such as "0.01" or "1%".
	tolerance?: #Figure

	// Whether case counts for equals, contains and lacks: true or false.
	case_sensitive?: bool
}

// A number, or text that is one.
#Figure: number | string

// Text, or a list of at least one text. A number or a truth value stands for its text.
#Phrases: string | number | bool | [string | number | bool, ...string | number | bool]

// Passes when the candidate's tool calls meet every condition that is given.
#Verifiers: tool_calls: {
	// Calls that must each have been made, as a list of names or of {name, args}.
	called?: [...#CallPattern]

	// Whether they must have been made in that order: true or false.
	ordered?: bool

	// Calls that may not have been made, as a list of names or of {name, args}.
	never?: [...#CallPattern]

	// The most calls that may have been made, 0 or more.
	max?: int & >=0 & <=1000000000
}

// A tool's name, in which * stands for any text, or a struct with name and some of its args.
#CallPattern: string & !="" | #ToolCall

// Passes when a file has the expected content.
#Verifiers: file_equals: _leniency & {
	// The file to check.
	path!: #Path

	// The expected text. Without it, the reference solution's file is used.
	content?: string
}

// The fields of every verifier that compares text.
_leniency: {
	// Whether CRLF for LF and a byte order mark are differences: true or false.
	exact_line_endings: *false | bool

	// Whether newlines at the end of the file are differences: true or false.
	exact_final_newline: *false | bool
}

// Passes when a pattern matches somewhere in a file.
#Verifiers: regex_match: {
	// The file to search.
	path!: #Path

	// The pattern. ^ and $ match at each line's start and end.
	pattern!: #Pattern

	// Whether the pattern must match nowhere instead: true or false.
	negate: *false | bool
}

// Passes when a regular file or a folder exists.
#Verifiers: file_exists: {
	// The file or folder.
	path!: #Path
}

// Passes when nothing is at a path, not even a link.
#Verifiers: file_absent: {
	// The path.
	path!: #Path
}

// Passes when one of the starting files is as it was, byte for byte.
#Verifiers: file_unchanged: {
	// The file.
	path!: #Path
}

// Passes when a JSON or YAML file, or the answer, satisfies either cue or json_schema.
#Verifiers: data_matches: {
	// The file to check. Without it, the answer is checked.
	path?: #Path

	// The file's format: "json" or "yaml". Without it, its extension decides.
	format?: "json" | "yaml"

	// A CUE constraint, as text that is not blank.
	cue?: string & =~"\\S"

	// A JSON Schema: a struct, JSON text, or the path of a hidden file.
	json_schema?: string & !="" | {...}
}

// Passes when a command exits with status 0.
#Verifiers: shell_exit_zero: _runs & {
	// A pattern that its standard output must match too.
	stdout?: #Pattern
}

// Passes when a command exits with status 0 and prints the expected text.
#Verifiers: output_equals: _runs & _leniency & {
	// The command's input, as text.
	stdin?: string

	// The expected output, as text.
	stdout?: string

	// A list of at least one input and output, in place of stdin and stdout.
	cases?: [#OutputCase, ...#OutputCase]
}

// Scores the work with a command, whose last line of output is a number from 0 to 1.
#Verifiers: score: _runs & {
	// The lowest score that passes, from 0 to 1.
	pass_at: *0.5 | number & >=0 & <=1
}

// One run of an output_equals command, with stdin and stdout.
#OutputCase: {
	// The command's input, as text.
	stdin?: string

	// The expected output, as text.
	stdout!: string
}

// Passes when no test failed, and each that the reference solution passes ran and passed.
#Verifiers: tests_pass: {
	// The test runner: "pytest", "go", "node", "jest", "vitest", "mocha", "cargo" or "maven".
	// With neither it nor run, Python's unittest is run.
	runner?: "pytest" | "go" | "node" | "jest" | "vitest" | "mocha" | "cargo" | "maven"

	// More arguments for the runner, as a list.
	args?: [...string]

	// A command that runs the tests, in place of runner.
	run?: #Command

	// How run reports its results: "junit", "go", "tap", "jest" or "cargo".
	format?: "junit" | "go" | "tap" | "jest" | "cargo"

	// The file that run writes its results to. Without it, stdout is read.
	report?: #Path

	// Tests that must have passed, as a list of names.
	tests?: [...string & !=""]

	// Tests that count for nothing, as a list of names or files.
	ignore?: [...string & !=""]

	// The fewest tests that must have passed, 1 or more.
	min_tests: *1 | int & >=1 & <=1000000000

	// The time limit, such as "30s": by default "1m", or "5m" with runner. Running past it is a failure.
	timeout?: #Duration

	// Whether the tests may use the network: true or false.
	network: *false | bool

	// Environment variables to pass through, by name. Their values are secrets.
	env?: [...#EnvName]

	// Variables with fixed values, which are not secret. An empty one is left unset.
	vars?: [#EnvName]: string

	// A runner may have to compile the project, with an empty cache.
	if runner != _|_ {timeout: *"5m" | #Duration}
	if runner == _|_ {timeout: *"1m" | #Duration}
}

// The fields of a verifier that needs a command to run in the workspace.
_runs: _commandLimits & {
	// The command: a string for the shell, or an argv list.
	run!: #Command
}

// What a verifier's command may use.
_commandLimits: {
	// The time limit, such as "30s". Running past it is a failure.
	timeout: *"1m" | #Duration

	// Whether the command may use the network: true or false.
	network: *false | bool

	// Environment variables to pass through, by name. Their values are secrets.
	env?: [...#EnvName]

	// Variables with fixed values, which are not secret. An empty one is left unset.
	vars?: [#EnvName]: string
}
