package schema

// A change manifest: what some changes are predicted to do.
#Manifest: {
	// The changes, as a list of at least one.
	changes!: [#Change, ...#Change]
}

// One change and its predictions.
#Change: {
	// The files that it edits, as a list of at least one path.
	files!: [string & !="", ...string & !=""]

	// Why it was made, as text that is not blank.
	reason!: string & =~"\\S"

	// The tasks that it should fix, as a list of ids.
	fixes?: [...string]

	// The tasks that it puts at risk, as a list of ids.
	at_risk?: [...string]
}
