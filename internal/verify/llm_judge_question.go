package verify

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"evalgate/internal/judge"
	"evalgate/internal/text"
	"evalgate/schema"
)

// answerName is what the judge is told that an answer is called.
const answerName = "answer"

type judgeExample struct {
	Files     map[string]string `json:"files"`
	Answer    *string           `json:"answer"`
	Goal      string            `json:"goal"`
	Reference string            `json:"reference"`
	Passes    bool              `json:"passes"`

	question judge.Question
}

// frame returns all of a task's question but the work.
func (v *llmJudge) frame(task *schema.Task) (judge.Question, error) {
	q := judge.Question{Rubric: v.Rubric, Graded: v.PassAt != nil}
	if v.ShowGoal {
		q.Goal = task.Goal
	}
	if !v.ShowReference {
		return q, nil
	}
	if task.Response != nil && task.Response.Answer != "" {
		q.Reference = append(q.Reference, judge.File{Path: answerName, Text: task.Response.Answer})
	}
	for _, name := range v.Files {
		expected, ok := task.Expected[path.Clean(name)]
		if !ok {
			continue
		}
		file, err := asText(name, expected.Data.Bytes())
		if err != nil {
			return q, fmt.Errorf("show_reference: the expected %w", err)
		}
		q.Reference = append(q.Reference, file)
	}
	if q.Reference == nil {
		return q, errors.New("show_reference has nothing to show; give expected.answer, or expect one of the judge's files")
	}
	return q, nil
}

// pose returns the question about an example. It refuses one that would fail
// without a call, since that would count as agreement and say nothing of the model.
func (v *llmJudge) pose(e judgeExample) (judge.Question, error) {
	q := v.question
	got, want := slices.Sorted(maps.Keys(e.Files)), slices.Compact(slices.Sorted(slices.Values(v.Files)))
	switch {
	case v.Files == nil && (e.Answer == nil || got != nil):
		return q, errors.New("give it an answer and no files, since the verifier has no files")
	case !slices.Equal(got, want):
		return q, fmt.Errorf("it has the files %q; give it exactly the verifier's, %q", got, want)
	case v.Files != nil && e.Answer != nil:
		return q, errors.New("its answer would not be shown, since the verifier has files; drop one or the other")
	case e.Goal != "" && !v.ShowGoal:
		return q, errors.New("its goal would not be shown; set show_goal: true")
	case e.Reference != "" && !v.ShowReference:
		return q, errors.New("its reference would not be shown; set show_reference: true")
	}
	q.Goal = cmp.Or(e.Goal, q.Goal)
	if e.Reference != "" {
		q.Reference = []judge.File{{Path: answerName, Text: e.Reference}}
	}
	read := func(name string) ([]byte, error) { return []byte(e.Files[name]), nil }
	work, err := v.gather(read, *cmp.Or(e.Answer, new("")))
	q.Work = work
	return q, err
}

// gather returns the work to be judged: the files or, with none, the answer. Its error is a fault of the work.
// Nothing is cut to fit, since the part left out could be what is wrong.
func (v *llmJudge) gather(read func(name string) ([]byte, error), answer string) ([]judge.File, error) {
	if v.Files == nil {
		return v.gatherAnswer(answer)
	}
	var files []judge.File
	size := 0
	for _, name := range v.Files {
		data, err := read(name)
		if err != nil {
			return nil, err
		}
		size += len(data)
		if size > v.MaxInputBytes {
			const format = "%s brings the files to %d bytes, over the max_input_bytes of %d"
			return nil, fmt.Errorf(format, name, size, v.MaxInputBytes)
		}
		file, err := asText(name, data)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (v *llmJudge) gatherAnswer(answer string) ([]judge.File, error) {
	switch {
	case strings.TrimSpace(answer) == "":
		return nil, errors.New("the answer is empty")
	case len(answer) > v.MaxInputBytes:
		return nil, fmt.Errorf("the answer has %d bytes, over the max_input_bytes of %d", len(answer), v.MaxInputBytes)
	}
	return []judge.File{{Path: answerName, Text: answer}}, nil
}

func asText(name string, data []byte) (judge.File, error) {
	data, err := text.Decode(data)
	if err != nil || !utf8.Valid(data) || slices.Contains(data, 0) {
		return judge.File{}, fmt.Errorf("%s is not UTF-8 text", name)
	}
	return judge.File{Path: name, Text: string(data)}, nil
}
