package verify

import (
	"bytes"
	"context"
	"fmt"
	"path"

	"evalgate/internal/workspace"
	"evalgate/schema"
)

func init() { register[fileEquals]("file_equals") }

type fileEquals struct {
	Path    string  `json:"path"`
	Content *string `json:"content"`
	leniency

	want []byte
}

// leniency says which differences between two texts count.
type leniency struct {
	ExactLineEndings  bool `json:"exact_line_endings"`
	ExactFinalNewline bool `json:"exact_final_newline"`
}

func (v *fileEquals) prepare(task *schema.Task) error {
	if v.Content != nil {
		v.want = []byte(*v.Content)
		return nil
	}
	f, ok := task.Expected[path.Clean(v.Path)]
	if !ok || f.Link != "" {
		return fmt.Errorf("there is no expected/%s to compare with; add that file, or a content field", v.Path)
	}
	v.want = f.Data
	return nil
}

func (v *fileEquals) Verify(_ context.Context, w Workspace) (Result, error) {
	got, err := w.ReadFile(v.Path)
	if err != nil {
		return fail("%v", err), nil
	}
	return v.compare(v.Path, v.want, got), nil
}

func (l leniency) compare(name string, want, got []byte) Result {
	if want, got = l.normalize(want), l.normalize(got); bytes.Equal(want, got) {
		return pass
	}
	return fail("%s differs from what is expected\n%s", name, workspace.DiffText("expected", "actual", want, got))
}

func (l leniency) normalize(data []byte) []byte {
	if !l.ExactLineEndings {
		data = plainLines(data)
	}
	if !l.ExactFinalNewline {
		data = bytes.TrimSuffix(bytes.TrimSuffix(data, []byte("\r\n")), []byte("\n"))
		data = append(data[:len(data):len(data)], '\n')
	}
	return data
}

// plainLines drops a byte order mark and folds CRLF, but never a lone CR.
func plainLines(data []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}
