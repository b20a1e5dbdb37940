package schema

// Services by name. A name has small letters, digits and _, and starts with a letter.
#Services: [string]: #Service

// A server that starts before the candidate, once a trial, and lives until the verifiers end.
#Service: {
	// The command, which stays in the foreground and listens on $PORT: a string for sh -c, or an argv list.
	run!: #Command

	// Files and folders to copy into its folder, as a list of paths from the folder that declares it.
	files?: [...#Path]

	// A command that passes once it is ready. Without one, it is ready when its port accepts.
	ready?: #Command

	// How long it may take to be ready, such as "1m".
	start_timeout: *"1m" | #Duration
}
