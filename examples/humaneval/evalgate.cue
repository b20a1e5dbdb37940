// One task for each line of HumanEval.jsonl, which you supply: see README.md.
@extern(embed)

package humaneval

import (
	"encoding/json"
	"strings"
)

suite: "humaneval"

default_candidate: "reference"
candidates: reference: builtin:    "apply_known_fixes"
candidates: fake_success: builtin: "fake_success"

_jsonl: string @embed(file="HumanEval.jsonl", type=text)

for line in strings.Split(_jsonl, "\n") if strings.TrimSpace(line) != "" {
	let row = json.Unmarshal(line)
	tasks: (row.task_id): {
		goal: "Complete \(row.entry_point) in solution.py, so that it does what its docstring says."
		setup: files: "solution.py":    row.prompt
		expected: files: "solution.py": row.prompt + row.canonical_solution

		// Some tests use helpers that the prompt defines.
		hidden: files: "tests.py": row.prompt + row.test
		shared: ["check.py"]
		verifiers: [{kind: "shell_exit_zero", run: ["python3", "-I", "check.py", row.entry_point], timeout: "30s"}]
	}
}
