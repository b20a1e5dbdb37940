goal: "One word of the error message in port.py is misspelt. Correct it, and change nothing else."
tags: ["python"]
verifiers: [
	// There is one right answer, so the whole file is compared.
	{kind: "file_equals", path: "port.py"},
]
