package cuefile

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/errors"
	"cuelang.org/go/cue/token"

	"evalgate/internal/text"
	"evalgate/schema"
)

// A Checker validates one user's value and collects what is wrong with it.
type Checker struct {
	Root     string     // positions are given relative to this folder
	Fallback schema.Pos // for errors that CUE gives no position in a user's file
	Problems schema.Problems
}

// Addf records a problem.
func (c *Checker) Addf(at schema.Pos, format string, args ...any) {
	c.Problems = append(c.Problems, schema.Problem{Pos: at, Message: fmt.Sprintf(format, args...)})
}

// Pos returns the first position that lies in a user's file.
func (c *Checker) Pos(candidates ...token.Pos) schema.Pos {
	for _, p := range candidates {
		if name := p.Filename(); p.IsValid() && name != "" && !strings.HasPrefix(name, embeddedPrefix) {
			return schema.Pos{File: c.Relative(name), Line: p.Line(), Column: p.Column()}
		}
	}
	return c.Fallback
}

// Relative returns a file's name as positions give it.
func (c *Checker) Relative(name string) string {
	if rel, err := filepath.Rel(c.Root, name); err == nil {
		return rel
	}
	return name
}

// AddCUE records each error in err at its place in the user's file.
func (c *Checker) AddCUE(err error) {
	for _, e := range errors.Errors(err) {
		at := c.Pos(append([]token.Pos{e.Position()}, errors.Positions(e)...)...)
		c.Addf(at, "%s", e.Error())
	}
}

// Validate returns user as JSON with def's defaults filled in. If user does
// not satisfy def, it records why and ok is false. name is user's field path.
func (c *Checker) Validate(user, def cue.Value, name string) (data []byte, ok bool) {
	unifying.Lock()
	defer unifying.Unlock()
	defer c.Watch()()
	unified := user.Unify(def) // in this order: only user's context knows its imports
	err := unified.Validate(cue.Concrete(true))
	if err == nil {
		if data, err = unified.MarshalJSON(); err == nil {
			return data, true
		}
	}
	if !c.Explain(user, def, name) {
		c.AddCUE(err)
	}
	return nil, false
}

// Decode is validate followed by decoding into a Go value. What it can of an
// invalid value is decoded too, so that later checks find their mistakes as well.
func (c *Checker) Decode(user, def cue.Value, name string, into any) bool {
	data, ok := c.Validate(user, def, name)
	if !ok {
		defer c.Watch()()
		data, _ = user.MarshalJSON()
		_ = json.Unmarshal(data, into)
		return false
	}
	if err := json.Unmarshal(data, into); err != nil {
		c.Addf(c.Pos(user.Pos()), "%v", err)
		return false
	}
	return true
}

// Explain walks user and def together and records each mismatch, reporting
// whether it found one. CUE's own errors stop at the first kind of mistake and
// speak of the schema's constraints; these speak of the user's fields.
func (c *Checker) Explain(user, def cue.Value, name string) bool {
	if !def.Exists() || user.Unify(def).Validate(cue.Concrete(true)) == nil {
		return false
	}
	if c.explainFields(user, def, name) || c.explainElements(user, def, name) {
		return true
	}
	if err := user.Validate(cue.Concrete(true)); err != nil {
		c.AddCUE(err)
		return true
	}
	c.Addf(c.Pos(user.Pos()), "%s%s", Subject(name), mismatch(user, def))
	return true
}

func (c *Checker) explainFields(user, def cue.Value, name string) bool {
	it, err := StructFields(user)
	if err != nil || def.IncompleteKind() != cue.StructKind {
		return false
	}
	before := len(c.Problems)
	valid, hints := FieldNames(def), ""
	for it.Next() {
		label := it.Selector().Unquoted()
		sub := def.LookupPath(cue.MakePath(cue.Str(label).Optional()))
		if slices.Contains(valid, label) || def.Allows(cue.Str(label)) {
			c.Explain(it.Value(), sub, Join(name, label))
			continue
		}
		hint := text.Suggest(label, valid)
		hints += hint
		c.Addf(c.Pos(it.Value().Pos()), "%sunknown field %q%s", Subject(name), label, hint)
	}
	for it, _ := def.Fields(cue.Optional(true)); it.Next(); {
		label := it.Selector().Unquoted()
		required := it.Selector().ConstraintType() == cue.RequiredConstraint
		if required && !Field(user, label).Exists() && !strings.Contains(hints, strconv.Quote(label)) {
			c.Addf(c.Pos(user.Pos()), "%smissing field %q%s", Subject(name), label, Meaning(it.Value()))
		}
	}
	return len(c.Problems) > before
}

func (c *Checker) explainElements(user, def cue.Value, name string) (found bool) {
	it, err := user.List()
	if err != nil {
		return false
	}
	element := def.LookupPath(cue.MakePath(cue.AnyIndex))
	for i := 0; it.Next(); i++ {
		found = c.Explain(it.Value(), element, fmt.Sprintf("%s[%d]", name, i)) || found
	}
	return found
}

var kindNames = map[cue.Kind]string{
	cue.StringKind: "a string", cue.IntKind: "a whole number", cue.NumberKind: "a number",
	cue.BoolKind: "a boolean", cue.ListKind: "a list", cue.StructKind: "a struct",
}

// mismatch says why the concrete value user does not satisfy def.
func mismatch(user, def cue.Value) string {
	shown, _ := user.MarshalJSON()
	value := text.Line(text.Clip(string(shown), 120))
	if kind, ok := kindNames[def.IncompleteKind()]; ok && user.Kind()&def.IncompleteKind() == 0 {
		return value + " is not " + kind + Meaning(def)
	}
	message := "invalid value " + value
	s, err := user.String()
	if err != nil {
		return message + Meaning(def)
	}
	if _, reference := def.ReferencePath(); reference.String() == "#Pattern" {
		if _, err := regexp.Compile(s); err != nil {
			return message + ": " + err.Error() + " (want RE2 syntax, which has no lookaround or backreferences)"
		}
	}
	return message + Meaning(def) + text.Suggest(s, choices(def))
}

// choices lists the strings that def allows, if it is a choice among strings.
func choices(def cue.Value) []string {
	op, options := cue.Dereference(def).Expr()
	if op != cue.OrOp {
		return nil
	}
	var all []string
	for _, option := range options {
		s, err := option.String()
		if err != nil {
			return nil
		}
		all = append(all, s)
	}
	return all
}

// Meaning returns the first sentence of the schema's comment on def, which
// states what is valid. That of a definition which def refers to is the more exact.
func Meaning(def cue.Value) string {
	docs := def.Doc()
	if root, path := def.ReferencePath(); root.Exists() {
		docs = append(root.LookupPath(path).Doc(), docs...)
	}
	if len(docs) == 0 {
		return ""
	}
	doc, _, _ := strings.Cut(strings.Join(strings.Fields(docs[0].Text()), " ")+" ", ". ")
	return " (want " + strings.ToLower(doc[:1]) + doc[1:] + ")"
}

// Subject begins a message about the field with this path.
func Subject(name string) string {
	if name == "" {
		return ""
	}
	return name + ": "
}

// Join adds a label to a field path.
func Join(name, label string) string {
	if name == "" {
		return cue.Str(label).String()
	}
	return name + "." + cue.Str(label).String()
}
