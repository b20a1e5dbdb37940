package schema

// How evalgate evolve improves the candidate.
#Evolve: {
	// The name of the candidate that proposes changes: any command or preset.
	optimiser?: string & !=""

	// The tag of the tasks that no digest shows, and that judge the final result.
	held_out: *"held-out" | string & !=""
}
