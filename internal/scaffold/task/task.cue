// buggy/ holds the starting files, and expected/ the reference solution. Files
// in hidden/, such as tests, are added for the verifiers once the agent has ended.

goal: "Say here what the agent should do."

// All must pass. Replace the last, which never does, with some like these:
verifiers: [
	// {kind: "file_equals", path: "example.txt"},
	// {kind: "output_equals", run: "python3 main.py", stdin: "2\n", stdout: "4\n"},
	// {kind: "tests_pass"},
	{kind: "shell_exit_zero", run: "echo 'this task is not filled in; edit its task.cue'; exit 1"},
]
