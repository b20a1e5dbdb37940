suite: "evolve-example"

default_candidate: "agent"
candidates: agent: {
	run: "sh $EVALGATE_ROOT/agent/main.sh"
	files: ["agent"]
}
candidates: optimiser: {
	run: "sh $EVALGATE_ROOT/optimiser/main.sh"
	files: ["optimiser"]
}
candidates: cheat: {
	run: "sh $EVALGATE_ROOT/optimiser/cheat.sh"
	files: ["optimiser"]
}
evolve: optimiser: "optimiser" // or "cheat"

// Each goal is a verb and some text. The answer belongs in answer.txt.
_cases: {
	"copy-note": {goal: "copy Keep 2 Spaces,  please", answer: "Keep 2 Spaces,  please"}
	"shout-word": {goal: "shout hello", answer: "HELLO"}
	"count-words": {goal: "count one two three", answer: "3"}
	"sum-pair": {goal: "sum 19 23", answer: "42"}
	"first-word": {goal: "first come served", answer: "come"}
	"last-word": {goal: "last but not least", answer: "least"}
	"shout-name": {goal: "shout gopher", answer: "GOPHER", tags: ["held-out"]}
	"sum-three": {goal: "sum 1 2 4", answer: "7", tags: ["held-out"]}
}
for id, c in _cases {
	tasks: (id): {
		goal: c.goal
		if c.tags != _|_ {tags: c.tags}
		expected: files: "answer.txt": c.answer + "\n"
		verifiers: [{kind: "file_equals", path: "answer.txt"}]
	}
}
