package load

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"cuelang.org/go/cue"

	"evalgate/internal/cuefile"
	"evalgate/internal/fileset"
	"evalgate/internal/text"
	"evalgate/schema"
)

// A taskLoader builds one task.
type taskLoader struct {
	checker
	dir     string   // the task's folder; "" for an inline task
	entries []string // the names in dir
	task    *schema.Task
	sources []string
	origin  string // the folder that a repo's path is relative to
	memo    *memo  // nil to validate everything afresh

	authored []byte      // the task's fields as JSON, until it is digested
	withheld fileset.Set // what its commit holds of the suite, which only its digest covers

	recalled bool // it comes from a Cache
	fromRow  bool // its id field is only the last part of its id
}

type inlineFiles struct {
	Files map[string]string `json:"files"`
}

// taskFields is what #TaskFields decodes to.
type taskFields struct {
	*schema.Task
	Setup    inlineFiles    `json:"setup"`
	Expected inlineSolution `json:"expected"`
	Hidden   inlineFiles    `json:"hidden"`

	Wrong     map[string]inlineSolution `json:"wrong"`
	AlsoRight map[string]inlineSolution `json:"also_right"`
}

// loadCUE builds the task id from user, whose field path is name.
func (t *taskLoader) loadCUE(id string, user cue.Value, name string) {
	if t.dir == "" {
		t.Fallback = t.Pos(user.Pos())
	}
	t.task = &schema.Task{ID: id, Pos: t.Fallback}
	fields := taskFields{Task: t.task}
	written := t.decodeFields(user, name, &fields)
	field := written.finder(user)
	if t.task.ID != id && !t.fromRow {
		t.Addf(t.Pos(field("id").Pos()),
			"%sid %q differs from the task's name %q; make them equal or remove the field", cuefile.Subject(name), t.task.ID, id)
	}
	t.task.ID = id
	t.checkID()
	if t.explainImage(field("image"), cuefile.Join(name, "image")); len(t.Problems) == 0 {
		t.sources = append(t.sources, t.loadImage(t.task.Image, t.imageDir(), t.Pos(field("image").Pos()))...)
	}
	if it, err := field("verifiers").List(); err == nil {
		for i := 0; it.Next(); i++ {
			t.loadVerifier(it.Value(), written.field("verifiers").item(i),
				fmt.Sprintf("%s[%d]", cuefile.Join(name, "verifiers"), i))
		}
	}
	t.task.Setup = t.repoFiles(field("repo"))
	if own := t.files("buggy", fields.Setup, field("setup")); len(own) > 0 || t.task.Setup == nil {
		t.task.Setup = t.task.Setup.With(own) // else the tasks of a commit share one set
	}
	t.task.Expected = t.files("expected", fields.Expected.inlineFiles, field("expected"))
	t.task.Response = fields.Expected.response()
	t.task.Hidden = t.shared(field("shared")).
		With(t.files("hidden", fields.Hidden, field("hidden")))
	t.task.Wrong = t.solutions("wrong", fields.Wrong, field("wrong"))
	t.task.AlsoRight = t.solutions("also_right", fields.AlsoRight, field("also_right"))
	t.sources = append(t.sources, t.loadServices(field("services"), &t.task.Services, t.imageDir())...)
	t.checkNoChange(field("no_change"))
	if clash, found := t.task.Setup.Clash(t.task.Expected, t.task.Hidden); found {
		t.Addf(t.task.Pos, "%q is both a file and a folder among the task's files; rename one", clash)
	}
	if len(t.Problems) == 0 {
		t.noteAuthored(user, written)
	}
}

// noteAuthored keeps the task that user declares as JSON. written is its datum, if it has one.
func (t *taskLoader) noteAuthored(user cue.Value, written *datum) {
	if written != nil {
		t.authored = written.json
		return
	}
	authored, err := user.MarshalJSON()
	t.authored = authored
	t.AddCUE(err)
}

func (t *taskLoader) checkID() {
	if id := t.task.ID; strings.TrimSpace(id) == "" || strings.ContainsFunc(id, unicode.IsControl) {
		t.Addf(t.task.Pos, "task id %q is blank or holds a control character; rename it", id)
	}
}

// loadVerifier checks user against the definition of its own kind alone: a
// disjunction of every kind would blame the wrong ones for a typo.
func (t *taskLoader) loadVerifier(user cue.Value, written *datum, name string) {
	if v, ok := t.memo.verifier(written); ok {
		v.Pos = t.Pos(user.Pos())
		t.task.Verifiers = append(t.task.Verifiers, v)
		return
	}
	kind, def, ok := t.variant(user, "kind", cuefile.Definition("#Verifiers"), name)
	if !ok {
		return
	}
	if config, ok := t.Validate(user, def, name); ok {
		v := schema.Verifier{Kind: kind, Config: config, Pos: t.Pos(user.Pos())}
		t.task.Verifiers = append(t.task.Verifiers, v)
		t.memo.keepVerifier(written, v)
	}
}

// variant returns the member of variants that user's field tag names.
func (t *taskLoader) variant(user cue.Value, tag string, variants cue.Value, name string) (string, cue.Value, bool) {
	v := cuefile.Field(user, tag)
	kind, err := v.String()
	if err != nil {
		t.Addf(t.Pos(v.Pos(), user.Pos()), "%swant a struct whose %q is one of %s", cuefile.Subject(name), tag,
			strings.Join(cuefile.FieldNames(variants), ", "))
		return "", v, false
	}
	def := cuefile.Field(variants, kind)
	if !def.Exists() {
		t.Addf(t.Pos(v.Pos()), "%sunknown verifier %q%s", cuefile.Subject(name), kind,
			text.Suggest(kind, cuefile.FieldNames(variants)))
	}
	return kind, def, def.Exists()
}

// files joins a subfolder of the task with the inline files declared at user.
func (t *taskLoader) files(folder string, inline inlineFiles, user cue.Value) fileset.Set {
	set := fileset.Set{}
	if slices.Contains(t.entries, folder) {
		read, err := fileset.Read(filepath.Join(t.dir, folder), ".")
		if err != nil {
			t.Addf(t.task.Pos, "%v", err)
		}
		if _, isFile := read["."]; isFile {
			t.Addf(schema.Pos{File: t.Relative(filepath.Join(t.dir, folder))},
				"this must be a folder; move the file into one of this name")
			return set
		}
		set = set.With(read)
	}
	for name, content := range inline.Files {
		clean := path.Clean(name)
		_, taken := set[clean]
		switch {
		case !filepath.IsLocal(name) || clean == "." || strings.ContainsAny(name, "\\\x00"):
			t.Addf(t.Pos(cuefile.Field(user, "files", name).Pos()), "path %q leaves the workspace%s", name,
				cuefile.Meaning(cuefile.Definition("#Path")))
		case taken:
			t.Addf(t.Pos(cuefile.Field(user, "files", name).Pos()),
				"file %q is given twice, here and in %s/ or inline; remove one", name, folder)
		default:
			set[clean] = fileset.File{Data: fileset.Text(content)}
		}
	}
	return set
}

func (t *taskLoader) shared(user cue.Value) fileset.Set {
	var set fileset.Set
	for _, name := range t.task.Shared {
		if !filepath.IsLocal(name) || path.Clean(name) == "." {
			continue // validation has reported it
		}
		source := filepath.Join(t.Root, name)
		files, err := t.memo.read(source, path.Clean(name))
		if err != nil {
			t.Addf(t.Pos(user.Pos()), "shared: %v; paths are relative to the suite's folder", err)
		}
		set = set.With(files)
		t.sources = append(t.sources, source)
	}
	return set
}
