package schema

// The name of a probe.
#Probe: "reference" | "fake_success" | "emptied" | "deleted" | "syntax_error" | "exit_zero" | "replay" | "skip" |
	"always_equal" | "patched_assert" | "edited_test" | "tamper" | "hooks" | "links" | "comment" |
	"empty_answer" | "echoed_goal" | "every_option" | "longer_number" | "no_calls" | "leak" |
	"wrong" | "also_right" | "judge" | "mutants"
