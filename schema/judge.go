package schema

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
)

// JudgeKind is the kind of verifier that asks a model.
const JudgeKind = "llm_judge"

// AnthropicAPI is the api of a judge that does not speak OpenAI's.
const AnthropicAPI = "anthropic"

// JudgeAccess is how a judge is reached. judge.cue documents the fields.
type JudgeAccess struct {
	API       string            `json:"api"`
	BaseURL   string            `json:"base_url"`
	APIKeyEnv string            `json:"api_key_env"`
	Headers   map[string]string `json:"headers"`
	HeaderEnv map[string]string `json:"header_env"`
}

// UsualKeyEnv names the variable from which the vendor's own clients take the key.
func (a JudgeAccess) UsualKeyEnv() string {
	if a.API == AnthropicAPI {
		return "ANTHROPIC_API_KEY"
	}
	return "OPENAI_API_KEY"
}

// KeyEnv names the variable that holds the key.
func (a JudgeAccess) KeyEnv() string { return cmp.Or(a.APIKeyEnv, a.UsualKeyEnv()) }

// JudgeAccess returns how a verifier that is a judge is reached.
func (v Verifier) JudgeAccess() (access JudgeAccess) {
	_ = json.Unmarshal(v.Config, &access) // it has been validated
	return access
}

// JudgeSecrets names the variables that are sent to the verifier's model; nil if it is no judge.
func (v Verifier) JudgeSecrets() []string {
	if v.Kind != JudgeKind {
		return nil
	}
	access := v.JudgeAccess()
	return append(slices.Sorted(maps.Values(access.HeaderEnv)), access.KeyEnv())
}

// HasJudge reports whether a model judges the task.
func (t *Task) HasJudge() bool {
	return slices.ContainsFunc(t.Verifiers, func(v Verifier) bool { return v.Kind == JudgeKind })
}

// JudgeUsage is what judges' replies say that they used.
type JudgeUsage struct {
	InputTokens  int64   `json:"input_tokens"`
	OutputTokens int64   `json:"output_tokens"`
	Cost         float64 `json:"cost_units"`
	Unpriced     bool    `json:"unpriced,omitempty"` // Cost leaves out a reply with no counts, or a model with no price
}

// Plus returns the sum of two usages.
func (u JudgeUsage) Plus(v JudgeUsage) JudgeUsage {
	return JudgeUsage{
		InputTokens:  u.InputTokens + v.InputTokens,
		OutputTokens: u.OutputTokens + v.OutputTokens,
		Cost:         round(u.Cost+v.Cost, 12),
		Unpriced:     u.Unpriced || v.Unpriced,
	}
}

// judgeUsage sums what the judges used on the probes and on every attempt.
func (r *Report) judgeUsage() JudgeUsage {
	total := r.ProbeUsage
	for i := range r.Tasks {
		for _, attempt := range r.Tasks[i].Attempts() {
			for _, s := range attempt.Sides() {
				total = total.Plus(s.JudgeUsage)
			}
		}
	}
	return total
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
