package verify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"evalgate/internal/judge"
	"evalgate/schema"
)

func init() { register[llmJudge](schema.JudgeKind) }

type llmJudge struct {
	Model         string          `json:"model"`
	Rubric        string          `json:"rubric"`
	Files         []string        `json:"files"` // nil for the answer
	ShowGoal      bool            `json:"show_goal"`
	ShowReference bool            `json:"show_reference"`
	PassAt        *float64        `json:"pass_at"`
	Votes         int             `json:"votes"`
	Timeout       schema.Duration `json:"timeout"`
	MaxInputBytes int             `json:"max_input_bytes"`
	Examples      []judgeExample  `json:"examples"`
	MinAgreement  float64         `json:"min_agreement"`
	schema.JudgeAccess
	schema.JudgeParameters

	question judge.Question // less the work
}

func (v *llmJudge) prepare(task *schema.Task) error {
	if v.BaseURL != "" {
		if _, err := judge.Locate(v.JudgeAccess); err != nil {
			return err
		}
	}
	if err := v.checkHeaders(); err != nil {
		return err
	}
	if v.API == schema.AnthropicAPI && v.Seed != nil {
		return errors.New("the anthropic api takes no seed; drop it")
	}
	question, err := v.frame(task)
	if err != nil {
		return err
	}
	v.question = question
	for i, e := range v.Examples {
		v.Examples[i].question, err = v.pose(e)
		if err != nil {
			return fmt.Errorf("examples[%d]: %w", i, err)
		}
	}
	return nil
}

func (v *llmJudge) checkHeaders() error {
	seen := map[string]bool{}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(v.Headers)), slices.Sorted(maps.Keys(v.HeaderEnv))) {
		switch {
		case !httpguts.ValidHeaderFieldName(name):
			return fmt.Errorf("%q is no name for a header; write it like \"X-Team\"", name)
		case !httpguts.ValidHeaderFieldValue(v.Headers[name]):
			return fmt.Errorf("the header %q holds a line break or a control character; take it out", name)
		case seen[strings.ToLower(name)]:
			return fmt.Errorf("the header %q is given twice; keep one", name)
		}
		seen[strings.ToLower(name)] = true
	}
	return nil
}

func (v *llmJudge) describe(d *Description) {
	d.Judges, d.Scores = true, true
	d.ReadsAnswer = d.ReadsAnswer || v.Files == nil
	d.read(v.Files...)
	d.Secrets = append(d.Secrets, v.Rubric)
	for _, e := range v.Examples {
		if e.Passes {
			d.Secrets = slices.AppendSeq(d.Secrets, maps.Values(e.Files))
		}
		if e.Passes && e.Answer != nil {
			d.Secrets = append(d.Secrets, *e.Answer)
		}
	}
}

func (v *llmJudge) Verify(ctx context.Context, w Workspace) (Result, error) {
	work, err := v.gather(w.ReadFile, w.Answer)
	if err != nil {
		unfit := fail(schema.CauseFileUnreadable, "%v", err)
		if v.Files == nil {
			unfit.Cause.Code = schema.CauseRejected
		}
		unfit.Score = new(0.0)
		return unfit, nil
	}
	q := v.question
	q.Work = work
	verdict, err := v.poll(ctx, q, w.Meter)
	if err != nil {
		return Result{}, err
	}
	result := pass
	if !v.passes(verdict) {
		result = fail(schema.CauseRejected, "%s", v.objection(verdict))
	}
	result.Score = &verdict.Score
	return result, nil
}

func (v *llmJudge) passes(verdict judge.Verdict) bool {
	if v.PassAt != nil {
		return verdict.Score >= *v.PassAt
	}
	return verdict.Score > 0.5
}

// objection says why a verdict is a failure.
func (v *llmJudge) objection(verdict judge.Verdict) string {
	reason := cmp.Or(verdict.Reason, "the rubric is not met; the judge gave no reason")
	if v.PassAt != nil {
		return fmt.Sprintf("scored %.4g, under the pass_at of %v: %s", verdict.Score, *v.PassAt, reason)
	}
	return reason
}

// poll asks once for each vote. The verdict has their mean score, and the reason of the lowest.
func (v *llmJudge) poll(ctx context.Context, q judge.Question, meter *judge.Meter) (judge.Verdict, error) {
	endpoint, err := judge.Open(v.JudgeAccess)
	if err != nil {
		return judge.Verdict{}, err
	}
	client := judge.Client{
		Endpoint: endpoint, Model: v.Model, Parameters: v.JudgeParameters, Timeout: v.Timeout.Duration, Meter: meter,
	}
	var votes []judge.Verdict
	sum := 0.0
	for i := range max(v.Votes, 1) {
		if v.Seed != nil {
			client.Parameters.Seed = new(*v.Seed + int64(i)) // or all would vote alike
		}
		vote, err := client.Ask(ctx, q)
		if err != nil {
			return judge.Verdict{}, err
		}
		votes = append(votes, vote)
		sum += vote.Score
	}
	verdict := slices.MinFunc(votes, func(a, b judge.Verdict) int { return cmp.Compare(a.Score, b.Score) })
	verdict.Score = math.Round(sum/float64(len(votes))*1e9) / 1e9 // so that three votes of 0.7 reach 0.7
	return verdict, nil
}

// JudgeSettings returns the distinct settings of the tasks' judges, sorted by
// model and then by rubric.
func JudgeSettings(tasks []*schema.Task) []schema.JudgeInfo {
	distinct := map[string]schema.JudgeInfo{}
	for _, task := range tasks {
		for _, spec := range task.Verifiers {
			var v llmJudge
			if spec.Kind != schema.JudgeKind || json.Unmarshal(spec.Config, &v) != nil {
				continue // Compile reports what does not decode
			}
			endpoint, _ := judge.Locate(v.JudgeAccess) // a bad one prints as "", and is an error when asked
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
