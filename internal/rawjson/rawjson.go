// Package rawjson writes JSON as people and CUE do, with no escapes for the sake of HTML.
package rawjson

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Marshal is json.Marshal, but for leaving <, > and & as they are.
func Marshal(v any) ([]byte, error) {
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSuffix(data.Bytes(), []byte("\n")), err
}

// Quote returns s as a JSON string.
func Quote(s string) []byte {
	special := func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }
	if !strings.ContainsFunc(s, special) {
		return []byte(`"` + s + `"`)
	}
	quoted, _ := Marshal(s) // a string always encodes
	return quoted
}

// Member returns one member of an object. value is JSON.
func Member(name string, value []byte) []byte { return slices.Concat(Quote(name), []byte(":"), value) }

// Object returns the object of some members, in their order.
func Object(members [][]byte) []byte { return enclose("{", members, "}") }

// Array returns the array of some JSON values.
func Array(values [][]byte) []byte { return enclose("[", values, "]") }

func enclose(open string, parts [][]byte, end string) []byte {
	return slices.Concat([]byte(open), bytes.Join(parts, []byte(",")), []byte(end))
}

// Decode returns the first JSON value in data, with its numbers as they were written.
func Decode(data []byte) (value any, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}
