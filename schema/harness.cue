package schema

// An evaluation harness that makes and judges the trials, with a preset or with run and format.
#Harness: {
	// The tool that evalgate knows how to drive: "pytest", "promptfoo", "inspect" or "harbor".
	preset?: "pytest" | "promptfoo" | "inspect" | "harbor"

	// The command that makes one trial of each task: a string for sh -c, or an argv list.
	// With a preset it stands for the tool's program, as in "uv run pytest".
	run?: #Command

	// Further arguments, as a list.
	args?: [...string]

	// What the command writes to $EVALGATE_RESULTS: "csv", "harbor", "inspect", "jsonl", "junit" or "promptfoo".
	format?: "csv" | "harbor" | "inspect" | "jsonl" | "junit" | "promptfoo"

	// The files, folders and globs that say what the tasks are and how they are judged.
	files?: [...string & !=""]

	// The time limit for one call, such as "1h".
	timeout: *"1h" | #Duration

	// The lowest score that passes, as a number. It is needed for partial scores.
	pass_score?: number

	// The top of the scores' scale, above 0. It is 1 by default.
	max_score?: number & >0

	// The model, agent or provider to judge, by name, if the results have several.
	system?: string & !=""

	// The promptfoo prompt to judge, by label or number, if there are several.
	prompt?: string & !=""

	// The Inspect scorer or Harbor reward to go by, by name, if there are several.
	scorer?: string & !=""
}

// What stands for a harness's files, if it has a preset and names none. A path among its args is one of them too.
// The globs under settings always count, and those under tasks unless args name a path.
// So do the files that promptfoo's or Harbor's configuration leads to, and the Python
// files that define an Inspect task or scorer.
#HarnessFiles: [string]: {settings: [...string], tasks: [...string]}

#HarnessFiles: {
	pytest: {
		settings: ["**/conftest.py", "{,.}pytest.{ini,toml}"]
		tasks: ["**/test_*.py", "**/*_test.py", "{test,tests,evals}"]
	}
	promptfoo: {
		settings: ["promptfooconfig.*"]
		tasks: []
	}
	inspect: {
		settings: []
		tasks: ["evals"]
	}
	harbor: {
		settings: []
		tasks: []
	}
}
