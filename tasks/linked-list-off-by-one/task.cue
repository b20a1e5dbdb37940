goal: "to_list stops one node early, and fails on the empty list. Fix linked_list.py."
tags: ["python", "off-by-one"]
shared: ["tasks/check_calls.py"]
verifiers: [
	{kind: "shell_exit_zero", run: "python3 -I tasks/check_calls.py linked_list", timeout: "30s"},
]
