package schema

// A file of rows and the task that each row makes, as a struct with file, row and task.
#Dataset: {
	// The data's path, from the suite's folder: a .csv, .tsv, .jsonl, .json or .yaml file.
	file!: string & !=""

	// Each row in turn. Write `row: _`, or a constraint that every row must meet.
	row?: _

	// The #Task that a row makes. Its id is the data set's name, a slash, and the
	// task's id, or else the row's, or else a hash of the goal.
	task!: _
}
