goal: "Fix the spelling in greeting.txt."

// The agent starts with buggy/. Its file is compared with the one in expected/.
verifiers: [{kind: "file_equals", path: "greeting.txt"}]
