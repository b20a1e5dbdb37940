package verify

import (
	"bytes"
	"context"
	"fmt"
	"path"
	"slices"

	"evalgate/internal/fileset"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

func init() { register[fileEquals]("file_equals") }

type fileEquals struct {
	Path    string  `json:"path"`
	Content *string `json:"content"`
	leniency

	want fileset.Content
}

// leniency says which differences between two texts count.
type leniency struct {
	ExactLineEndings  bool `json:"exact_line_endings"`
	ExactFinalNewline bool `json:"exact_final_newline"`
}

func (v *fileEquals) prepare(task *schema.Task) error {
	if v.Content != nil {
		v.want = fileset.Text(*v.Content)
		return nil
	}
	f, ok := task.Expected[path.Clean(v.Path)]
	if !ok || f.Link != "" {
		return fmt.Errorf("there is no expected/%s to compare with; add that file, or a content field", v.Path)
	}
	v.want = f.Data
	return nil
}

func (v *fileEquals) describe(d *Description) {
	d.read(v.Path)
	if v.Content != nil {
		d.Secrets = append(d.Secrets, *v.Content)
	}
}

func (v *fileEquals) Verify(_ context.Context, w Workspace) (Result, error) {
	if w.holds(v.Path, v.want) {
		return pass, nil
	}
	got, err := w.ReadFile(v.Path)
	if err != nil {
		return unreadable(v.Path, err), nil
	}
	cause := schema.Cause{Code: schema.CauseFileDiffers, Path: path.Clean(v.Path)}
	return v.compare(cause, v.Path, v.want.Bytes(), got), nil
}

func (l leniency) compare(cause schema.Cause, name string, want, got []byte) Result {
	if want, got = l.normalize(want, got); bytes.Equal(want, got) {
		return pass
	}
	where := ""
	if bytes.Equal(leniency{}.normalize(want, got)) {
		where = ", only in line endings, a byte order mark or the final newline" // a diff hardly shows these
	}
	diff := workspace.DiffText("expected", "actual", want, got)
	return Result{Cause: cause, Message: fmt.Sprintf("%s differs from what is expected%s\n%s", name, where, diff)}
}

func (l leniency) normalize(want, got []byte) ([]byte, []byte) {
	if !l.ExactLineEndings {
		want, got = plainLines(want), plainLines(got)
	}
	if !l.ExactFinalNewline {
		want, got = l.endLike(want, got), l.endLike(got, want)
	}
	return want, got
}

// endLike gives data the final newline of other, if it has none of its own.
func (l leniency) endLike(data, other []byte) []byte {
	switch {
	case bytes.HasSuffix(data, []byte("\n")):
		return data
	case l.ExactLineEndings && bytes.HasSuffix(other, []byte("\r\n")):
		return append(slices.Clip(data), "\r\n"...)
	}
	return append(slices.Clip(data), '\n')
}

// plainLines drops a byte order mark and folds CRLF, but never a lone CR.
func plainLines(data []byte) []byte {
	return bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\r\n"), []byte("\n"))
}
