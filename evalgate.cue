// The suite that comes with evalgate. Its tasks are in tasks/.
suite:  "evalgate"
trials: 5

default_candidate: "reference"

// Applies each task's expected/ files, which shows that the tasks can be passed.
candidates: reference: builtin: "apply_known_fixes"

// A stand-in for a real agent. Break it to watch the gate block.
candidates: scripted: {
	run: "python3 $EVALGATE_ROOT/examples/scripted/agent.py"
	files: ["examples/scripted"]
}
