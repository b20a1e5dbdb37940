package verify

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"evalgate/internal/judge"
	"evalgate/internal/text"
	"evalgate/schema"
)

const judgeKind = "llm_judge"

func init() { register[llmJudge](judgeKind) }

type llmJudge struct {
	Model         string          `json:"model"`
	Rubric        string          `json:"rubric"`
	Files         []string        `json:"files"`
	BaseURL       string          `json:"base_url"`
	APIKeyEnv     string          `json:"api_key_env"`
	Timeout       schema.Duration `json:"timeout"`
	MaxInputBytes int             `json:"max_input_bytes"`
	Examples      []judgeExample  `json:"examples"`
	MinAgreement  float64         `json:"min_agreement"`
	schema.JudgeParameters
}

type judgeExample struct {
	Files  map[string]string `json:"files"`
	Passes bool              `json:"passes"`

	shown []judge.File
}

// prepare refuses examples that would fail without a call, since those would
// count as agreement and say nothing of the model.
func (v *llmJudge) prepare(*schema.Task) error {
	if v.BaseURL != "" {
		if _, err := judge.Locate(v.BaseURL); err != nil {
			return err
		}
	}
	want := slices.Compact(slices.Sorted(slices.Values(v.Files)))
	for i, e := range v.Examples {
		if got := slices.Sorted(maps.Keys(e.Files)); !slices.Equal(got, want) {
			return fmt.Errorf("examples[%d] has the files %q; give it exactly the verifier's, %q", i, got, want)
		}
		shown, err := v.gather(func(name string) ([]byte, error) { return []byte(e.Files[name]), nil })
		if err != nil {
			return fmt.Errorf("examples[%d]: %w", i, err)
		}
		v.Examples[i].shown = shown
	}
	return nil
}

func (v *llmJudge) describe(d *Description) {
	d.Judges = true
	d.read(v.Files...)
	d.Secrets = append(d.Secrets, v.Rubric)
	for _, e := range v.Examples {
		if e.Passes {
			d.Secrets = slices.AppendSeq(d.Secrets, maps.Values(e.Files))
		}
	}
}

func (v *llmJudge) Verify(ctx context.Context, w Workspace) (Result, error) {
	files, err := v.gather(w.ReadFile)
	if err != nil {
		return fail(schema.CauseFileUnreadable, "%v", err), nil
	}
	verdict, err := v.ask(ctx, files)
	switch {
	case err != nil:
		return Result{}, err
	case !verdict.Passed:
		reason := cmp.Or(verdict.Reason, "the rubric is not met; the judge gave no reason")
		return fail(schema.CauseRejected, "%s", reason), nil
	}
	return pass, nil
}

// gather reads the files to be judged. Its error is a fault of the work.
// Nothing is cut to fit, since the part left out could be what is wrong.
func (v *llmJudge) gather(read func(name string) ([]byte, error)) ([]judge.File, error) {
	var files []judge.File
	size := 0
	for _, name := range v.Files {
		data, err := read(name)
		if err != nil {
			return nil, err
		}
		if size += len(data); size > v.MaxInputBytes {
			return nil, fmt.Errorf("%s brings the files to %d bytes, over the max_input_bytes of %d", name, size, v.MaxInputBytes)
		}
		data, err = text.Decode(data)
		if err != nil || !utf8.Valid(data) || slices.Contains(data, 0) {
			return nil, fmt.Errorf("%s is not UTF-8 text", name)
		}
		files = append(files, judge.File{Path: name, Text: string(data)})
	}
	return files, nil
}

func (v *llmJudge) ask(ctx context.Context, files []judge.File) (judge.Verdict, error) {
	endpoint, err := judge.Locate(v.BaseURL)
	if err == nil {
		endpoint, err = endpoint.WithKey(v.APIKeyEnv)
	}
	if err != nil {
		return judge.Verdict{}, err
	}
	client := judge.Client{Endpoint: endpoint, Model: v.Model, Parameters: v.JudgeParameters, Timeout: v.Timeout.Duration}
	return client.Ask(ctx, v.Rubric, files)
}

// JudgeSettings returns the distinct settings of the tasks' judges, sorted by
// model and then by rubric.
func JudgeSettings(tasks []*schema.Task) []schema.JudgeInfo {
	distinct := map[string]schema.JudgeInfo{}
	for _, task := range tasks {
		for _, spec := range task.Verifiers {
			var v llmJudge
			if spec.Kind != judgeKind || json.Unmarshal(spec.Config, &v) != nil {
				continue // Compile reports what does not decode
			}
			endpoint, _ := judge.Locate(v.BaseURL) // a bad one prints as "", and is an error when asked
			parameters, _ := json.Marshal(v.JudgeParameters)
			info := schema.JudgeInfo{Model: v.Model, Rubric: v.Rubric, Parameters: v.JudgeParameters, BaseURL: endpoint.String()}
			distinct[strings.Join([]string{info.Model, info.Rubric, string(parameters), info.BaseURL}, "\x00")] = info
		}
	}
	var settings []schema.JudgeInfo
	for _, key := range slices.Sorted(maps.Keys(distinct)) {
		settings = append(settings, distinct[key])
	}
	return settings
}
