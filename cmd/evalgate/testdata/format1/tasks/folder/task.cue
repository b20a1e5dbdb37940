goal: """
	Write the answer and the port.
	Remove what is stale.
	"""
tags: ["files"]
trials:  3
timeout: "90s"
shared: ["lib"]
deletes: ["stale.txt"]
requires: ["sh"]
verifiers: [
	{kind: "file_equals", path: "answer.txt"},
	{kind: "file_exists", path: "config.json"},
	{kind: "file_absent", path: "stale.txt"},
	{kind: "file_unchanged", path: "notes/windows.txt"},
	{kind: "data_matches", path: "config.json", cue: "port: int & >1024"},
	{kind: "data_matches", path: "config.json", json_schema: {type: "object", required: ["port"]}},
	{kind: "shell_exit_zero", run: ["./check.sh"]},
	{kind: "output_equals", run: "./show.sh", stdout: "right\n"},
	{kind: "tests_pass", run: "./check.sh", format: "tap"},
]
