package load

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"cuelang.org/go/cue"

	"evalgate/internal/cuefile"
	"evalgate/internal/fileset"
	"evalgate/internal/once"
	"evalgate/internal/rawjson"
)

// A memo spares one load the validation of what it has already found valid,
// which is most of what a task costs. It holds no failure, so that each mistake
// is still explained by CUE, at its own place.
type memo struct {
	outlines  sync.Map // the outlines of tasks that satisfy #TaskFields as they are
	verifiers sync.Map // a verifier's outline, to a validVerifier
	free      sync.Map // a kind of verifier, to what cuefile.FreeKinds says of it

	shared once.Map[string, fileset.Set] // the suite's shared files, by path
}

// read is fileset.Read, once for all the tasks that share source.
func (m *memo) read(source, as string) (fileset.Set, error) {
	if m == nil {
		return fileset.Read(source, as)
	}
	return m.shared.Try(source, func() (fileset.Set, error) { return fileset.Read(source, as) })
}

// A datum is a CUE value that is nothing but its JSON, so that another with
// the same JSON validates alike.
type datum struct {
	kind  cue.Kind
	json  []byte
	keys  []string // of a struct
	items []*datum // a struct's values or a list's elements
}

// plain returns v as a datum. It returns nil if v holds what JSON would lose:
// an error, a constraint, a default, closedness or bytes.
func plain(v cue.Value) *datum {
	if _, hasDefault := v.Default(); hasDefault {
		return nil
	}
	d := &datum{kind: v.Kind()}
	var err error
	switch d.kind {
	case cue.StructKind:
		return plainStruct(v)
	case cue.ListKind:
		return plainList(v)
	case cue.StringKind:
		if s, err := v.String(); err == nil && utf8.ValidString(s) {
			d.json = rawjson.Quote(s)
		}
	case cue.IntKind, cue.FloatKind, cue.BoolKind, cue.NullKind:
		d.json, err = v.MarshalJSON()
	}
	if err != nil || d.json == nil {
		return nil
	}
	return d
}

func plainStruct(v cue.Value) *datum {
	it, err := v.Fields(cue.Optional(true), cue.Patterns(true))
	if err != nil || v.IsClosed() {
		return nil
	}
	d := &datum{kind: cue.StructKind}
	var members [][]byte
	for it.Next() {
		if it.Selector().Type() != cue.StringLabel {
			return nil
		}
		key, item := it.Selector().Unquoted(), plain(it.Value())
		if item == nil || !utf8.ValidString(key) {
			return nil
		}
		d.keys, d.items = append(d.keys, key), append(d.items, item)
		members = append(members, rawjson.Member(key, item.json))
	}
	d.json = rawjson.Object(members)
	return d
}

func plainList(v cue.Value) *datum {
	it, err := v.List()
	if err != nil {
		return nil
	}
	d := &datum{kind: cue.ListKind}
	var elements [][]byte
	for it.Next() {
		item := plain(it.Value())
		if item == nil {
			return nil
		}
		d.items, elements = append(d.items, item), append(elements, item.json)
	}
	d.json = rawjson.Array(elements)
	return d
}

// field returns a struct's field; nil if it has none, or if d is nil.
func (d *datum) field(key string) *datum {
	if d == nil {
		return nil
	}
	return d.item(slices.Index(d.keys, key))
}

// finder returns a function that looks up a field of v, whose datum is d if it has one.
// It spares CUE the making of an error for each field that is not there.
func (d *datum) finder(v cue.Value) func(name string) cue.Value {
	return func(name string) cue.Value {
		if d != nil && d.field(name) == nil {
			return cue.Value{}
		}
		return cuefile.Field(v, name)
	}
}

// item returns a list's element; nil if it has none, or if d is nil.
func (d *datum) item(i int) *datum {
	if d == nil || i < 0 || i >= len(d.items) {
		return nil
	}
	return d.items[i]
}

// outline returns a task less the values that #TaskFields leaves free, so
// that tasks with one outline are all valid or all invalid.
func (d *datum) outline() string {
	var b strings.Builder
	for i, key := range d.keys {
		b.Write(rawjson.Quote(key))
		if b.WriteByte(':'); !isFree(key, d.items[i]) {
			b.Write(d.items[i].json)
		}
		b.WriteByte(',')
	}
	return b.String()
}

// isFree reports whether a task's field has a value that is valid whatever it
// says. It mirrors task.cue, and TestMemoChangesNoResult holds it to that.
func isFree(key string, value *datum) bool {
	switch key {
	case "id":
		return value.kind == cue.StringKind
	case "goal":
		var goal string
		return json.Unmarshal(value.json, &goal) == nil && strings.TrimSpace(goal) != ""
	case "verifiers": // each is validated on its own
		return value.kind == cue.ListKind && len(value.items) > 0
	case "setup", "expected", "hidden":
		if key == "expected" && len(value.keys) == 1 && value.field("answer") != nil {
			return true
		}
		files := value.field("files")
		return files != nil && len(value.keys) == 1 && files.kind == cue.StructKind &&
			!slices.ContainsFunc(files.items, func(text *datum) bool { return text.kind != cue.StringKind })
	}
	return false
}

// decodeFields is decode against #TaskFields. It returns user as a datum, or nil if it is not one.
func (t *taskLoader) decodeFields(user cue.Value, name string, into *taskFields) *datum {
	defer t.Watch()()
	var d *datum
	if t.memo != nil && user.Validate(cue.Concrete(true)) == nil {
		d = plain(user)
	}
	// An image and services are the fields to which the schema adds defaults.
	if d == nil || d.kind != cue.StructKind || d.field("image") != nil || d.field("services") != nil {
		t.Decode(user, cuefile.Definition("#TaskFields"), name, into)
		return d
	}
	outline := d.outline()
	if _, valid := t.memo.outlines.Load(outline); valid && json.Unmarshal(d.json, into) == nil {
		return d
	}
	if t.Decode(user, cuefile.Definition("#TaskFields"), name, into) {
		t.memo.outlines.Store(outline, true)
	}
	return d
}
