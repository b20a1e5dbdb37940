@extern(embed)

suite:           "format1"
trials:          2
baseline_trials: 4
retry_delay:     "1ms"
candidates: scripted: {
	run: "sh \"$EVALGATE_ROOT/agent/main.sh\""
	files: ["agent"]
	vars: STYLE: "terse"
	meta: {prompt: "v1", temperature: 0.5}
	timeout: "1m"
}
invariants: parses: run: "sh -n agent/main.sh"
gate: {
	max_mean_cost: 1
	tags: files: min_pass_rate: 0.25
	tasks: "café 日本": detect_drop: 0.8
}

_rows: _ @embed(file="rows.json")
for row in _rows {
	tasks: (row.id): {
		goal: row.goal
		tags: ["files", "inline"]
		setup: files: "answer.txt":    "unsolved\n"
		expected: files: "answer.txt": "right\n"
		wrong: near: files: "answer.txt": "rite\n"
		verifiers: [{kind: "regex_match", path: "answer.txt", pattern: "^right$"}]
	}
}
