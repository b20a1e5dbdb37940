package verify

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"evalgate/internal/prose"
	"evalgate/internal/runaway"
	"evalgate/schema"
)

func init() { register[dataMatches]("data_matches") }

type dataMatches struct {
	Path       string          `json:"path"`
	Format     string          `json:"format"`
	CUE        cueConstraint   `json:"cue"`
	JSONSchema json.RawMessage `json:"json_schema"`

	hidden map[string][]byte // the files that JSONSchema refers to
}

func (v *dataMatches) prepare(task *schema.Task) error {
	v.Format = cmp.Or(v.Format, formatOf(v.Path))
	if (v.CUE == "") == (v.JSONSchema == nil) {
		return errors.New("give exactly one of cue and json_schema")
	}
	if v.CUE != "" {
		defer runaway.Watch(fmt.Sprintf("%s: task %q: data_matches on %s", task.Pos.File, task.ID, v.subject()))()
		return v.CUE.check()
	}
	v.hidden = map[string][]byte{}
	_, err := compileJSONSchema(v.JSONSchema, func(name string) ([]byte, bool) {
		f, ok := task.Hidden[name]
		v.hidden[name] = f.Data.Bytes()
		return v.hidden[name], ok && f.Link == ""
	})
	if err != nil {
		return fmt.Errorf("json_schema: %w", err)
	}
	return nil
}

func (v *dataMatches) describe(d *Description) {
	if v.Path == "" {
		d.ReadsAnswer = true
	} else {
		d.read(v.Path)
	}
	d.Secrets = append(d.Secrets, cueLiterals(string(v.CUE))...)
	d.Secrets = append(d.Secrets, schemaLiterals(v.JSONSchema)...)
}

func (v *dataMatches) Verify(ctx context.Context, w Workspace) (Result, error) {
	if v.Path == "" {
		return v.verifyAnswer(ctx, w.Answer)
	}
	data, err := w.ReadFile(v.Path)
	if err != nil {
		return unreadable(v.Path, err), nil
	}
	result, err := v.check(ctx, data)
	if err != nil || result.Passed {
		return result, err
	}
	return result.in(v.Path), nil
}

// verifyAnswer takes the data out of its fence, unless that is only text within the data.
func (v *dataMatches) verifyAnswer(ctx context.Context, answer string) (Result, error) {
	content, fenced := prose.Fenced(answer)
	if fenced && !json.Valid([]byte(answer)) {
		answer = content
	}
	if strings.TrimSpace(answer) == "" {
		return fail(schema.CauseAnswerEmpty, "the answer is empty"), nil
	}
	return v.check(ctx, []byte(answer))
}

func (v *dataMatches) subject() string { return cmp.Or(v.Path, "the answer") }

func (v *dataMatches) check(ctx context.Context, data []byte) (Result, error) {
	check := dataCheck{Format: v.Format, Data: data, CUE: v.CUE, JSONSchema: v.JSONSchema, Hidden: v.hidden}
	finding, err := check.run(ctx)
	if err != nil {
		return Result{}, err
	}
	return finding.result(v.subject(), v.Format), nil
}

func formatOf(name string) string {
	if ext := strings.ToLower(path.Ext(name)); ext == ".yaml" || ext == ".yml" {
		return "yaml"
	}
	return "json"
}

// hiddenURL is where a JSON Schema's references find the hidden files.
const hiddenURL = "hidden:///"

// compileJSONSchema compiles a schema given as a struct, as JSON text or as a hidden file's path.
func compileJSONSchema(field []byte, hidden hiddenLoader) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(hidden)
	compiler.AssertFormat()
	var s string
	if json.Unmarshal(field, &s) == nil {
		if !strings.HasPrefix(strings.TrimSpace(s), "{") {
			return compiler.Compile(hiddenURL + (&url.URL{Path: path.Clean(s)}).EscapedPath())
		}
		field = []byte(s)
	}
	document, err := decodeData("json", field)
	if err == nil {
		err = compiler.AddResource(hiddenURL+"json_schema", document)
	}
	if err != nil {
		return nil, err
	}
	return compiler.Compile(hiddenURL + "json_schema")
}

// A hiddenLoader resolves references to a task's hidden files, and to nothing else.
type hiddenLoader func(name string) (data []byte, found bool)

func (l hiddenLoader) Load(address string) (any, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "hidden" {
		return nil, errors.New("references are never fetched; put that schema among the hidden files")
	}
	name := strings.TrimPrefix(u.Path, "/")
	data, found := l(name)
	if !found {
		return nil, fmt.Errorf("there is no hidden/%s; add that file", name)
	}
	return decodeData(formatOf(name), data)
}
