suite: "qa-model"

candidates: quiz: {
	run: "python3 $EVALGATE_ROOT/agent.py"
	files: ["agent.py", "prompt.json"]
	vars: MODEL_SERVER: "127.0.0.1:8080"
	network: true // for the machine's loopback, where the server listens
}

datasets: quiz: {
	file: "questions.csv"
	row:  _
	task: {
		goal: row.question
		expected: answer: row.answer
		verifiers: [{kind: "answer", contains: row.answer}]
	}
}
