package load

import (
	"bytes"
	"encoding/json"
	"strings"

	"cuelang.org/go/cue"

	"evalgate/internal/cuefile"
	"evalgate/internal/rawjson"
	"evalgate/schema"
)

// A validVerifier is what validation made of one verifier. Others of the same
// outline differ from it only in values that the schema leaves free.
type validVerifier struct {
	kind   string
	keys   []string // of its config, in order
	values []json.RawMessage
}

// verifierOutline returns a verifier less the values that are valid whatever
// they say. No rule of the schema may depend on such a value.
func (m *memo) verifierOutline(d *datum) (outline string, free map[string]bool) {
	var kind string
	if written := d.field("kind"); written == nil || json.Unmarshal(written.json, &kind) != nil {
		return string(d.json), nil
	}
	kinds, known := m.free.Load(kind)
	if !known {
		kinds, _ = m.free.LoadOrStore(kind, cuefile.FreeKinds("#Verifiers", kind))
	}
	free = map[string]bool{}
	var b strings.Builder
	for i, key := range d.keys {
		b.Write(rawjson.Quote(key))
		free[key] = kinds.(map[string]cue.Kind)[key]&d.items[i].kind != 0
		if !free[key] {
			b.Write(d.items[i].json)
		}
		b.WriteByte(',')
	}
	return b.String(), free
}

// verifier returns the valid verifier that was written as d, which may be nil.
func (m *memo) verifier(d *datum) (schema.Verifier, bool) {
	if d == nil {
		return schema.Verifier{}, false
	}
	outline, free := m.verifierOutline(d)
	kept, _ := m.verifiers.Load(outline)
	valid, ok := kept.(validVerifier)
	if !ok {
		return schema.Verifier{}, false
	}
	members := make([][]byte, len(valid.keys))
	for i, key := range valid.keys {
		value := valid.values[i]
		if free[key] {
			value = d.field(key).json
		}
		members[i] = rawjson.Member(key, value)
	}
	return schema.Verifier{Kind: valid.kind, Config: rawjson.Object(members)}, true
}

func (m *memo) keepVerifier(d *datum, v schema.Verifier) {
	if d == nil {
		return
	}
	valid := validVerifier{kind: v.Kind}
	decoder := json.NewDecoder(bytes.NewReader(v.Config)) // an object, as CUE wrote it
	for _, _ = decoder.Token(); decoder.More(); {
		key, _ := decoder.Token()
		var value json.RawMessage
		_ = decoder.Decode(&value)
		valid.keys = append(valid.keys, key.(string))
		valid.values = append(valid.values, value)
	}
	outline, _ := m.verifierOutline(d)
	m.verifiers.Store(outline, valid)
}
