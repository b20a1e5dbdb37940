package main

import (
	"fmt"
	"path/filepath"
	"strings"
)

// In a quiz, each row of a data set asks for its own id.
const quizSuite = `suite: "quiz"
candidates: mine: {run: "sh $EVALGATE_ROOT/agent/run.sh", files: ["agent"]}
datasets: quiz: {
	file: "rows.csv"
	row:  _
	task: {
		goal: "Say what task \(row.n) is called."
		expected: {answer: "quiz/\(row.id)", tool_calls: [{name: "look", args: id: "quiz/\(row.id)"}]}
		verifiers: [%s]
	}
}
%s
`

const (
	quizAgent = `printf '{"answer": "%s", "tool_calls": [{"name": "look", "args": {"id": "%s"}}]}' \
	"$EVALGATE_TASK_ID" "$EVALGATE_TASK_ID" >"$EVALGATE_RESULT"
`
	byAnswer = `{kind: "answer", equals: "quiz/\(row.id)"}`
	byCalls  = `{kind: "tool_calls", called: [{name: "look", args: id: "quiz/\(row.id)"}], max: 1}`
	byScore  = `{kind: "score", run: "grep -cx quiz/\(row.id) $EVALGATE_ANSWER_FILE || true"}`
)

// quiz writes a suite of n rows, or writes it again with another verifier or other settings.
func (b *bench) quiz(name string, n int, verifier, settings string) string {
	dir := filepath.Join(b.dir, fmt.Sprint(name, "-", n))
	rows := lines(n, func(i int) string { return fmt.Sprintf("%s,%d\n", taskID(i), i) })
	b.write("id,n\n"+strings.Join(rows, ""), dir, "rows.csv")
	b.write(fmt.Sprintf(quizSuite, verifier, settings), dir, "evalgate.cue")
	b.write(quizAgent, dir, "agent", "run.sh")
	return dir
}

func (b *bench) dataSets() {
	for _, n := range []int{b.small, b.standard} {
		for _, v := range []struct{ kind, cue string }{{"answer", byAnswer}, {"tool_calls", byCalls}, {"score", byScore}} {
			run := b.once(b.quiz(v.kind, n, v.cue, ""), "run", "--trials=1", jobs)
			b.expectPassed(n)
			b.took(fmt.Sprintf("`run`, a trial of %s rows with `%s`", count(n), v.kind), run)
		}
		again := b.once(b.quiz("answer", n, byCalls, ""), "run", "--trials=1", jobs, "--reuse", "--format=json")
		b.require(printed[report](b).reusedPasses() == n, "%d stored trials that pass", n)
		b.took(fmt.Sprintf("`run --reuse`, %s rows with a changed verifier", count(n)), again)
	}
	vet := b.once(b.quiz("answer", b.large, byAnswer, ""), "vet", "--format=json")
	b.expectTasks(b.large)
	b.took(fmt.Sprintf("`vet`, %s rows", count(b.large)), vet)
}

// The tool reports a pass for each of so many tasks, and nothing else, so all that evalgate adds shows.
const (
	harnessSuite = `suite: "harness"
harness: {run: "python3 tool.py", format: "jsonl", files: ["tool.py"]}
candidates: mine: files: ["agent.txt"]
`
	harnessTool = `import json, os
with open(os.environ["EVALGATE_RESULTS"], "w") as results:
    for i in range(%d):
        print(json.dumps({"task": f"t{i}", "passed": True}), file=results)
`
)

func (b *bench) harness() {
	for _, n := range []int{b.small, b.large} {
		dir := filepath.Join(b.dir, fmt.Sprint("harness-", n))
		b.write(harnessSuite, dir, "evalgate.cue")
		b.write(fmt.Sprintf(harnessTool, n), dir, "tool.py")
		b.write("", dir, "agent.txt")
		script := strings.Repeat("EVALGATE_RESULTS=../results python3 tool.py && ", trials) + "true"
		bare, run := alternate(b.repeats,
			func() usage { return b.time(command(dir, "sh", "-c", script)) },
			func() usage { return b.runSuite(dir, n) },
		)
		label := fmt.Sprintf("`run`, a `harness` with %s tasks", count(n))
		b.took(label, run)
		b.compared(label+", against the bare tool", run, bare)
	}
}
