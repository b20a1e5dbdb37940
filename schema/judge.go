package schema

import "encoding/json"

// KeyVariable names the variable that holds the verifier's key; "" if it is no judge.
func (v Verifier) KeyVariable() string {
	if v.Kind != "llm_judge" {
		return ""
	}
	var config struct {
		Name string `json:"api_key_env"`
	}
	_ = json.Unmarshal(v.Config, &config) // it has been validated
	return config.Name
}

// BaseURL returns the endpoint that a judge names; "" if it names none.
func (v Verifier) BaseURL() string {
	var config struct {
		URL string `json:"base_url"`
	}
	_ = json.Unmarshal(v.Config, &config) // it has been validated
	return config.URL
}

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

// Secrets names the variables that a verifier's command is passed when they are set.
func (v Verifier) Secrets() []string {
	var config struct {
		Env []string `json:"env"`
	}
	_ = json.Unmarshal(v.Config, &config) // it has been validated
	return config.Env
}
