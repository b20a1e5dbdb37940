package verify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"cuelang.org/go/cue/cuecontext"
	cueyaml "cuelang.org/go/encoding/yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"evalgate/internal/text"
	"evalgate/internal/watchdog"
	"evalgate/schema"
)

func init() { register[dataMatches]("data_matches") }

type dataMatches struct {
	Path       string          `json:"path"`
	Format     string          `json:"format"`
	CUE        cueConstraint   `json:"cue"`
	JSONSchema json.RawMessage `json:"json_schema"`

	subject  string // for the watchdog
	validate func(document any) error
}

func (v *dataMatches) prepare(task *schema.Task) error {
	v.subject = fmt.Sprintf("%s: task %q: data_matches on %s", task.Pos.File, task.ID, v.Path)
	v.Format = cmp.Or(v.Format, formatOf(v.Path))
	if (v.CUE == "") == (v.JSONSchema == nil) {
		return errors.New("give exactly one of cue and json_schema")
	}
	if v.CUE != "" {
		v.validate = v.CUE.validate
		defer watchdog.Watch(v.subject)()
		return v.CUE.check()
	}
	compiled, err := compileJSONSchema(v.JSONSchema, task)
	if err != nil {
		return fmt.Errorf("json_schema: %w", err)
	}
	v.validate = func(document any) error {
		err := compiled.Validate(document)
		if err == nil {
			return nil
		}
		_, causes, _ := strings.Cut(err.Error(), "\n") // the first line only names the schema
		return errors.New(causes)
	}
	return nil
}

func (v *dataMatches) describe(d *Description) {
	d.read(v.Path)
	d.Secrets = append(d.Secrets, cueLiterals(string(v.CUE))...)
	d.Secrets = append(d.Secrets, schemaLiterals(v.JSONSchema)...)
}

func (v *dataMatches) Verify(_ context.Context, w Workspace) (Result, error) {
	data, err := w.ReadFile(v.Path)
	if err != nil {
		return unreadable(v.Path, err), nil
	}
	defer watchdog.Watch(v.subject)() // YAML is read by way of CUE too
	document, err := decodeData(v.Format, data)
	if err != nil {
		format := strings.ToUpper(v.Format)
		return fail(schema.CauseDataInvalid, "%s is not valid %s: %v", v.Path, format, err).in(v.Path), nil
	}
	if err := v.validate(document); err != nil {
		return fail(schema.CauseDataMismatch, "%s does not match\n%v", v.Path, err).in(v.Path), nil
	}
	return pass, nil
}

func formatOf(name string) string {
	if ext := strings.ToLower(path.Ext(name)); ext == ".yaml" || ext == ".yml" {
		return "yaml"
	}
	return "json"
}

// decodeData returns data as JSON values, with its numbers exact.
func decodeData(format string, data []byte) (any, error) {
	data, err := text.Decode(data)
	if err == nil && format == "yaml" {
		data, err = yamlToJSON(data)
	}
	if err != nil {
		return nil, err
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(data))
}

func yamlToJSON(data []byte) ([]byte, error) {
	// CUE's reader keeps dates and numbers as written, but would merge
	// repeated keys and expand aliases without limit. This one refuses both.
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	err := decoder.Decode(new(any))
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it is empty")
	}
	for err == nil {
		err = decoder.Decode(new(any))
	}
	if !errors.Is(err, io.EOF) {
		return nil, err
	}
	file, err := cueyaml.Extract("", data)
	if err != nil {
		return nil, err
	}
	return cuecontext.New().BuildFile(file).MarshalJSON()
}

// hiddenURL is where a JSON Schema's references find the hidden files.
const hiddenURL = "hidden:///"

// compileJSONSchema compiles a schema given as a struct, as JSON text or as a hidden file's path.
func compileJSONSchema(field []byte, task *schema.Task) (*jsonschema.Schema, error) {
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(hiddenLoader{task})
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
type hiddenLoader struct{ task *schema.Task }

func (l hiddenLoader) Load(address string) (any, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "hidden" {
		return nil, errors.New("references are never fetched; put that schema among the hidden files")
	}
	name := strings.TrimPrefix(u.Path, "/")
	f, ok := l.task.Hidden[name]
	if !ok || f.Link != "" {
		return nil, fmt.Errorf("there is no hidden/%s; add that file", name)
	}
	return decodeData(formatOf(name), f.Data)
}
