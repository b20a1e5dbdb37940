package schema

// Passes when a language model finds that the work meets a rubric. It runs last,
// and only if every other verifier passed.
#Verifiers: llm_judge: {
	// The model's name at the endpoint.
	model!: string & =~"\\S"

	// What the work must be like to pass.
	rubric!: string & =~"\\S"

	// The files to judge: at least one. Without it, the answer is judged.
	files?: [#Path, ...#Path]

	// Whether the judge is shown the task's goal: true or false.
	show_goal?: bool

	// Whether it is shown the expected answer and files: true or false.
	show_reference?: bool

	// The least score that passes, above 0 and up to 1. With it, the judge is
	// asked for a score and not for a pass or a failure.
	pass_at?: number & >0 & <=1

	// How many times the judge is asked, from 1 to 25. The score is the mean.
	votes?: int & >=1 & <=25

	// The API that the endpoint speaks: "openai", the default, or "anthropic".
	api?: "openai" | "anthropic"

	// The endpoint, up to "/chat/completions" or "/v1/messages". Without it,
	// $OPENAI_BASE_URL or $ANTHROPIC_BASE_URL is used, or else the vendor's own.
	base_url?: string & !=""

	// The name of the environment variable that holds the key. It is
	// OPENAI_API_KEY or ANTHROPIC_API_KEY by default.
	api_key_env?: #EnvName

	// Further HTTP headers, by name. They are no secret.
	headers?: [string]: string

	// HTTP headers whose values are secret: the name of a variable for each.
	header_env?: [string]: #EnvName

	// The sampling temperature, from 0 to 2. Sent only when set.
	temperature?: number & >=0 & <=2

	// The longest answer, 1 token or more. Sent only when set.
	max_tokens?: int & >=1 & <=10_000_000

	// The same limit, under the name that reasoning models want. Sent only when set.
	max_completion_tokens?: int & >=1 & <=10_000_000

	// The sampling seed, a whole number. Sent only when set.
	seed?: int64

	// The time limit for one judgement with its retries, such as "30s".
	// Running past it is an error.
	timeout: *"2m" | #Duration

	// The most bytes that the work may hold, from 1 to 16777216.
	// More is a failure.
	max_input_bytes: *200_000 | int & >=1 & <=16_777_216

	// Labelled work to measure the judge against. Without one that passes and
	// one that fails, the task is unsound.
	examples?: [...#JudgeExample]

	// The share of the examples that the judge must agree with, from 0 to 1.
	min_agreement: *0.9 | #Rate
}

// A piece of work whose right verdict is known.
#JudgeExample: {
	// The text of each of the verifier's files, by path.
	files?: [string]: string

	// The answer, for a verifier with no files.
	answer?: string

	// The goal to show, in place of the task's own.
	goal?: string & =~"\\S"

	// The reference to show, in place of the task's own.
	reference?: string & =~"\\S"

	// Whether the work meets the rubric: true or false.
	passes!: bool
}
