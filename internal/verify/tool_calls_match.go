package verify

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"evalgate/internal/prose"
	"evalgate/internal/rawjson"
	"evalgate/schema"
)

// A madeCall is a tool call with its arguments decoded.
type madeCall struct {
	schema.ToolCall
	args any
}

func decodeArgs(args json.RawMessage) any {
	value, _ := rawjson.Decode(args) // a call may have none
	return value
}

// A callPattern is a tool's name and some of its arguments.
type callPattern struct {
	written schema.ToolCall
	name    *regexp.Regexp
	args    any // nil for any
}

// serverPrefix is what Claude Code and Codex, or Gemini CLI, put before the name of an MCP server's tool.
const serverPrefix = `(?:mcp__.+__|mcp_[^_]+_)?`

func (p *callPattern) UnmarshalJSON(data []byte) (err error) {
	if data[0] == '"' {
		err = json.Unmarshal(data, &p.written.Name)
	} else {
		err = json.Unmarshal(data, &p.written)
	}
	if err != nil {
		return err
	}
	p.args = decodeArgs(p.written.Args)
	name := strings.ReplaceAll(regexp.QuoteMeta(p.written.Name), `\*`, ".*")
	p.name, err = regexp.Compile("(?s)^" + serverPrefix + name + "$")
	return err
}

func (p callPattern) String() string { return p.as(p.written.Name) }

// as words the pattern with a tool's name in place of its own.
func (p callPattern) as(name string) string {
	if p.args == nil {
		return name
	}
	return name + " with " + compactJSON(p.written.Args)
}

func (p callPattern) names(call madeCall) bool {
	return p.name.MatchString(call.Name) || call.Tool != "" && p.name.MatchString(call.Tool)
}

func (p callPattern) matches(call madeCall) bool {
	return p.names(call) && (p.args == nil || within(p.args, call.args, standsFor))
}

// forbids is matches for a call that may not be made, which putting a number in quotes does not excuse.
func (p callPattern) forbids(call madeCall) bool {
	alike := func(want, got any) bool { return standsFor(want, got) || standsFor(got, want) }
	return p.names(call) && (p.args == nil || within(p.args, call.args, alike))
}

// within reports whether got has all that want has. Objects may have more fields, and lists are as long.
func within(want, got any, same func(want, got any) bool) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, isObject := got.(map[string]any)
		for name, value := range want {
			if !within(value, fields[name], same) {
				return false
			}
		}
		return isObject || got == nil && len(want) == 0
	case []any:
		items, isList := got.([]any)
		return isList && slices.EqualFunc(want, items, func(a, b any) bool { return within(a, b, same) })
	}
	return same(want, got)
}

// standsFor compares scalars. A wanted text stands for the number or the truth value that it spells, as a cell does.
func standsFor(want, got any) bool {
	spelt, isText := want.(string)
	switch got := got.(type) {
	case json.Number:
		if number, isNumber := want.(json.Number); isNumber {
			spelt = number.String()
		}
		a, b := prose.ParseNumber(spelt), prose.ParseNumber(got.String())
		return a != nil && b != nil && a.Cmp(b) == 0
	case bool:
		return want == got || isText && strings.EqualFold(spelt, strconv.FormatBool(got))
	case string:
		return isText && spelt == got
	}
	return want == nil && got == nil
}
