goal: "clamp in clamp.py has no body. Write one that does what its docstring says."
tags: ["python"]
shared: ["tasks/check_calls.py"]
verifiers: [
	{kind: "shell_exit_zero", run: "python3 -I tasks/check_calls.py clamp", timeout: "30s"},
]
