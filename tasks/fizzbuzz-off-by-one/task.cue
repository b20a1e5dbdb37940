goal: "fizzbuzz(n) leaves out the last number. Fix fizzbuzz.py."
tags: ["python", "off-by-one"]
shared: ["tasks/check_calls.py"]
verifiers: [
	{kind: "shell_exit_zero", run: "python3 -I tasks/check_calls.py fizzbuzz", timeout: "30s"},
]
