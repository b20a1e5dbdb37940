package importer

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"evalgate/internal/text"
)

type inspectLog struct {
	Status      string
	Invalidated bool
	Eval        struct {
		Task, Model, Created string
		Dataset              struct {
			SampleIDs []scalar `json:"sample_ids"`
		}
		Config struct {
			Epochs   int
			Selected oneOrMany[scalar] `json:"sample_id"`
		}
	}
	Error   struct{ Message string }
	Samples []inspectSample
}

type inspectSample struct {
	ID          scalar
	Epoch       int
	Input       oneOrMany[inspectMessage]
	Choices     []string
	Target      oneOrMany[string]
	Attachments map[string]string
	Scores      map[string]struct{ Value json.RawMessage }
	Error       *struct{ Message string }
	Limit       struct{ Type string }
	TotalTime   float64 `json:"total_time"`
	ModelUsage  map[string]struct {
		Input      int64    `json:"input_tokens"` // without the cached ones
		CacheRead  int64    `json:"input_tokens_cache_read"`
		CacheWrite int64    `json:"input_tokens_cache_write"`
		Output     int64    `json:"output_tokens"`
		Cost       *float64 `json:"total_cost"`
	} `json:"model_usage"`

	digest string // set by seal
}

// An inspectMessage is a chat message or a bare string. It leaves out the id, which is new in every run.
type inspectMessage struct {
	Role    string
	Content oneOrMany[inspectPart]
}

func (m *inspectMessage) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &m.Content)
	}
	type plain inspectMessage
	return json.Unmarshal(data, (*plain)(m))
}

// An inspectPart is the text of one part of a message. Whether images are logged is a setting.
type inspectPart string

func (p *inspectPart) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(p))
	}
	return json.Unmarshal(data, &struct{ Text *string }{(*string)(p)})
}

func (b *batch) readInspect(path string) error {
	log, err := loadInspect(path)
	switch {
	case err != nil:
		return err
	case log.Eval.Task == "":
		return errors.New("it is not an Inspect log: it has no eval.task")
	case len(log.Samples) == 0 && log.Eval.Config.Selected != nil && len(log.Eval.Config.Selected) == 0:
		return nil // --sample-id named only samples of other tasks
	case len(log.Samples) == 0 && log.Status == "success":
		return errors.New("the log holds no samples; run Inspect without --no-log-samples")
	}
	system := log.Eval.Model
	if log.Status != "success" {
		b.incomplete[system] = strings.TrimSpace(fmt.Sprintf("Inspect's run has the status %q %s", log.Status, text.Clip(log.Error.Message, maxDetail)))
	} else if log.Invalidated {
		b.incomplete[system] = "Inspect's log has samples that were invalidated"
	}
	b.startedAt = cmp.Or(b.startedAt, log.Eval.Created)
	return b.addInspectSamples(log)
}

func loadInspect(path string) (*inspectLog, error) {
	head, err := readHead(path)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(head, zipMagic) {
		return readEvalArchive(path)
	}
	log := &inspectLog{}
	err = readJSON(path, log)
	for i := range log.Samples {
		log.Samples[i].seal()
	}
	return log, err
}

func (b *batch) addInspectSamples(log *inspectLog) error {
	slices.SortStableFunc(log.Samples, func(x, y inspectSample) int { return cmp.Compare(x.Epoch, y.Epoch) })
	scores, scorers := make([]map[string]scalar, len(log.Samples)), map[string]bool{}
	for i, s := range log.Samples {
		scores[i] = s.scores()
		for name := range scores[i] {
			scorers[name] = true
		}
	}
	scorer, err := pick("scorer", b.Scorer, scorers)
	if err != nil && len(scorers) > 0 {
		return err
	}
	named := func(id scalar) trial { return trial{system: log.Eval.Model, task: log.Eval.Task + "/" + string(id)} }
	ids, run := log.Eval.Dataset.SampleIDs, map[scalar]int{}
	for i, s := range log.Samples {
		t := named(s.ID)
		if err := s.fill(&t, scores[i][scorer], b.PassScore != nil); err != nil {
			return fmt.Errorf("sample %q: %w", s.ID, err)
		}
		if err := b.add(t); err != nil {
			return err
		}
		ids = append(ids, s.ID)
		run[s.ID]++
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		if err := b.addMissing(named(id), max(log.Eval.Config.Epochs, 1)-run[id]); err != nil {
			return err
		}
	}
	return nil
}

// scores returns the sample's scores by scorer. A scorer that gives a map has one for each key.
func (s *inspectSample) scores() map[string]scalar {
	flat := make(map[string]scalar, len(s.Scores))
	for name, score := range s.Scores {
		var parts map[string]scalar
		var whole scalar
		if bytes.HasPrefix(score.Value, []byte("{")) && json.Unmarshal(score.Value, &parts) == nil {
			for key, value := range parts {
				flat[name+"."+key] = value
			}
		} else if json.Unmarshal(score.Value, &whole) == nil && whole != "" {
			flat[name] = whole
		}
	}
	return flat
}

var inspectGrades = map[scalar]float64{"C": 1, "P": 0.5, "I": 0, "N": 0}

func (s *inspectSample) fill(t *trial, value scalar, byScore bool) error {
	t.digest, t.sample.LatencyMS = s.digest, s.TotalTime*1000
	t.sample.TimedOut = s.Limit.Type == "time" || s.Limit.Type == "working"
	var input, output int64
	cost, priced := 0.0, true
	for _, u := range s.ModelUsage {
		input, output = input+u.Input+u.CacheRead+u.CacheWrite, output+u.Output
		if priced = priced && u.Cost != nil; priced {
			cost += *u.Cost
		}
	}
	if len(s.ModelUsage) > 0 {
		if t.sample.InputTokens, t.sample.OutputTokens = &input, &output; priced {
			t.sample.Cost = &cost
		}
	}
	score, ok := inspectGrades[value]
	if !ok {
		score, ok = parseScore(string(value))
	}
	switch {
	case s.Error != nil:
		t.fail(s.Error.Message)
	case value == "":
		t.fail("the sample was not scored")
	case !ok:
		return fmt.Errorf("the score %.40q is not a grade, a number or a boolean; pick another with --scorer", value)
	case byScore: // grades may be partial
		t.score, t.sample.Score = &score, &score
	default:
		t.score, t.sample.Score = &score, parseNumericScore(string(value))
	}
	return nil
}

// seal replaces the sample's content with its digest. Metadata is left out,
// since solvers write to it. Samples may differ in nothing else, so the id is
// in, or one could pass for a rename of another.
func (s *inspectSample) seal() {
	resolve := func(text string) string {
		if hash, ok := strings.CutPrefix(text, "attachment://"); ok {
			return cmp.Or(s.Attachments[hash], text)
		}
		return text
	}
	var input []string
	for _, message := range s.Input {
		input = append(input, message.Role)
		for _, part := range message.Content {
			input = append(input, resolve(string(part)))
		}
	}
	// Choices may be shuffled, which moves the letter of the target.
	for i, target := range s.Target {
		if len(target) == 1 && int(target[0]-'A') < len(s.Choices) {
			s.Target[i] = s.Choices[target[0]-'A']
		}
	}
	s.digest = digest(s.ID, input, slices.Sorted(slices.Values(s.Choices)), slices.Sorted(slices.Values(s.Target)))
	s.Input, s.Choices, s.Target, s.Attachments = nil, nil, nil, nil
}
