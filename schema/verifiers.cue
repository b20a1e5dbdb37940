package schema

// The kinds of verifier, by name.
#Verifiers: [Kind=string]: kind!: Kind

// Passes when a file has the expected content.
#Verifiers: file_equals: {
	// The file to check.
	path!: #Path

	// The expected text. Without it, the reference solution's file is used.
	content?: string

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
}

// Passes when a command exits with status 0.
#Verifiers: shell_exit_zero: #Runs

// The fields of every verifier that runs a command in the workspace.
#Runs: {
	kind!: string

	// The command: a string for the shell, or an argv list.
	run!: #Command

	// The time limit, such as "30s". Running past it is a failure.
	timeout: *"1m" | #Duration

	// Whether the command may use the network: true or false.
	network: *false | bool
}
