goal: "factorial(n) always gives None. Fix factorial.py."
tags: ["python"]
shared: ["tasks/check_calls.py"]
verifiers: [
	// A pattern gives a quick, clear message, but only running the code shows that it works.
	{kind: "regex_match", path: "factorial.py", pattern: #"^[^#\n]*\breturn\b"#},
	{kind: "shell_exit_zero", run: "python3 -I tasks/check_calls.py factorial", timeout: "30s"},
]
