package baseref

// datasetFields writes the data that its entries name.
func datasetFields(r repo) table {
	r.write("both.csv", "id\n1\n2\n")
	r.write("first.csv", "id\n1\n")
	template := func(goal string) object {
		return object{"goal": goal, "verifiers": list{verifier("file_exists", nil)}}
	}
	set := object{"file": "both.csv", "task": template("g")}
	const refusesOnly = "a constraint can only refuse the file, and a default shows in the tasks"
	return table{
		"datasets.*.file": needs("both.csv", "first.csv", `"x/2"`).given("datasets.x", set),
		"datasets.*.task": changed(template("g"), template("h")).given("datasets.x", set),
		"datasets.*.row":  safe(object{"a": 1}, nil, refusesOnly).given("datasets.x", set),
	}
}
