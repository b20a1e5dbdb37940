package schema

// Passes when a language model finds that files meet a rubric. It runs last,
// and only if every other verifier passed.
#Verifiers: llm_judge: {
	// The model's name at the endpoint.
	model!: string & =~"\\S"

	// What the files must be like to pass. The judge sees nothing else of the task.
	rubric!: string & =~"\\S"

	// The files to show to the judge: at least one.
	files!: [#Path, ...#Path]

	// An OpenAI-compatible endpoint, up to "/chat/completions". Without it,
	// $OPENAI_BASE_URL is used, or else https://api.openai.com/v1.
	base_url?: string & !=""

	// The name of the environment variable that holds the key.
	api_key_env: *"OPENAI_API_KEY" | #EnvName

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

	// The most bytes that the files may hold together, from 1 to 16777216.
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
	files!: [string]: string

	// Whether the work meets the rubric: true or false.
	passes!: bool
}
