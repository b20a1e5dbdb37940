package schema

// The name of a probe.
#Probe: "reference" | "fake_success" | "emptied" | "deleted" | "syntax_error" | "exit_zero" | "replay" | "skip" |
	"always_equal" | "patched_assert" | "edited_test" | "tamper" | "hooks" | "links" | "comment" | "leak" |
	"wrong" | "also_right" | "judge" | "mutants"
