goal: "sum.sh should print the sum of the numbers on its input, one a line. Fix it."

// Any program that behaves passes. expected/ shows that one exists.
verifiers: [{
	kind: "output_equals"
	run:  "sh sum.sh"
	cases: [
		{stdin: "1\n2\n3\n", stdout: "6\n"},
		{stdin: "10\n-3\n", stdout: "7\n"},
		{stdin: "", stdout: "0\n"},
	]
}]
