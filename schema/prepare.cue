package schema

// A command that installs or builds what trials need. It runs once, and what it leaves is cached.
#Prepare: {
	// The command, run in the sandbox: a string for sh -c, or an argv list.
	run!: #Command

	// Whether it may use the network: true or false.
	network: *false | bool

	// Environment variables to pass through, by name. Their values are secrets.
	env?: [...#EnvName]

	// The time limit, such as "20m".
	timeout: *"20m" | #Duration
}
