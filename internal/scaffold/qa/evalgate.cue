suite: "my-agent"

// The agent under test. Point run and files at your own.
candidates: mine: {
	run: "sh $EVALGATE_ROOT/agent.sh"
	files: ["agent.sh"]

	// An agent that calls a model needs its key and the network:
	// env: ["OPENAI_API_KEY"]
	// network: true
}

// Each row of cases.csv is a task, named support/<id>.
datasets: support: {
	file: "cases.csv"
	row:  _
	task: {
		goal: row.question
		expected: answer: row.answer
		verifiers: [{kind: "answer", contains: row.answer}]
	}
}
