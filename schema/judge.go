package schema

// JudgeInfo is the settings of an llm_judge verifier, as a report records them.
type JudgeInfo struct {
	Model      string          `json:"model"`
	Rubric     string          `json:"rubric"`
	Parameters JudgeParameters `json:"parameters,omitzero"`
	BaseURL    string          `json:"base_url"` // without credentials
}

// JudgeParameters are sent to a judge under these names. Nil ones are left out.
type JudgeParameters struct {
	Temperature         *float64 `json:"temperature,omitempty"`
	MaxTokens           *int     `json:"max_tokens,omitempty"`
	MaxCompletionTokens *int     `json:"max_completion_tokens,omitempty"`
	Seed                *int64   `json:"seed,omitempty"`
}
