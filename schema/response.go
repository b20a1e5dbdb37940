package schema

import (
	"encoding/json"
	"maps"
	"reflect"

	"evalgate/internal/fileset"
)

// A Response is what an attempt gives beside its files.
type Response struct {
	Answer    string     `json:"answer,omitempty"`
	ToolCalls []ToolCall `json:"tool_calls,omitempty"` // in the order that they were made
}

// A ToolCall is an agent's request to a tool, whether or not that succeeded.
type ToolCall struct {
	Name string          `json:"name"`
	Args json.RawMessage `json:"args,omitempty"`

	// Tool is Name without its server, from an agent whose names do not show that they have one.
	Tool string `json:"tool,omitempty"`
}

// A Solution is an attempt that a task's author wrote.
type Solution struct {
	Files    fileset.Set
	Response *Response // nil if it has files alone
}

// Equal reports whether two solutions are written alike.
func (s Solution) Equal(other Solution) bool {
	return maps.EqualFunc(s.Files, other.Files, fileset.File.Equal) && reflect.DeepEqual(s.Response, other.Response)
}
