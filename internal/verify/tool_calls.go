package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"evalgate/internal/text"
	"evalgate/schema"
)

func init() { register[toolCalls]("tool_calls") }

type toolCalls struct {
	Called  []callPattern `json:"called"`
	Ordered bool          `json:"ordered"`
	Never   []callPattern `json:"never"`
	Max     *int          `json:"max"`
}

func (v *toolCalls) prepare(*schema.Task) error {
	switch {
	case len(v.Called)+len(v.Never) == 0 && v.Max == nil:
		return errors.New("there is nothing to check; add called, never or max")
	case v.Max != nil && *v.Max < len(v.Called):
		return fmt.Errorf("called needs %s, and max is %d; raise max", text.Count(len(v.Called), "call"), *v.Max)
	}
	return nil
}

func (v *toolCalls) describe(d *Description) {
	d.ReadsCalls = true
	for _, want := range v.Called {
		d.Secrets = append(d.Secrets, Values(want.written.Args)...)
	}
}

func (v *toolCalls) Verify(_ context.Context, w Workspace) (Result, error) {
	calls := make([]madeCall, len(w.ToolCalls))
	for i, call := range w.ToolCalls {
		calls[i] = madeCall{ToolCall: call, args: decodeArgs(call.Args)}
	}
	for _, call := range calls {
		for _, banned := range v.Never {
			if banned.forbids(call) {
				return fail(schema.CauseCallForbidden, "called %s, which is forbidden", banned.as(call.Name)), nil
			}
		}
	}
	if v.Max != nil && len(calls) > *v.Max {
		made := text.Count(len(calls), "tool call")
		return fail(schema.CauseCallsTooMany, "made %s, and max is %d\n%s", made, *v.Max, toolNames(calls)), nil
	}
	if missing := leftOver(v.Called, calls); missing != nil {
		return missing.notAmong(calls), nil
	}
	if v.Ordered {
		return v.checkOrder(calls), nil
	}
	return pass, nil
}

// leftOver returns a pattern that is left over when each takes a call of its
// own, or nil. A pattern gives up its call to another if it can find a second.
func leftOver(wanted []callPattern, calls []madeCall) *callPattern {
	holder := map[int]int{} // of each call that is taken
	var take func(want int, tried map[int]bool) bool
	take = func(want int, tried map[int]bool) bool {
		for i, call := range calls {
			if tried[i] || !wanted[want].matches(call) {
				continue
			}
			tried[i] = true
			other, taken := holder[i]
			if !taken || take(other, tried) {
				holder[i] = want
				return true
			}
		}
		return false
	}
	for i := range wanted {
		if !take(i, map[int]bool{}) {
			return &wanted[i]
		}
	}
	return nil
}

func (v *toolCalls) checkOrder(calls []madeCall) Result {
	rest := calls
	for i, want := range v.Called {
		at := slices.IndexFunc(rest, want.matches)
		if at < 0 { // never for the first, which is known to have been called
			return fail(schema.CauseCallOrder, "did not call %s after %s\n%s", want, v.Called[i-1], toolNames(calls))
		}
		rest = rest[at+1:]
	}
	return pass
}

// notAmong says in what way calls fall short of the pattern.
func (p callPattern) notAmong(calls []madeCall) Result {
	var near []string
	for _, call := range calls {
		if p.names(call) {
			near = append(near, strings.TrimSpace("called "+call.Name+" "+compactJSON(call.Args)))
		}
	}
	switch {
	case len(calls) == 0:
		return fail(schema.CauseCallMissing, "did not call %s, or any other tool\n"+
			"an agent that is no preset lists its calls as tool_calls in $EVALGATE_RESULT", p)
	case near == nil:
		return fail(schema.CauseCallMissing, "did not call %s\n%s", p, toolNames(calls))
	case slices.ContainsFunc(calls, p.matches):
		return fail(schema.CauseCallMissing, "did not call %s often enough\n%s", p, toolNames(calls))
	}
	return fail(schema.CauseCallArgs, "called %s, but not with %s\n%s",
		p.written.Name, compactJSON(p.written.Args), strings.Join(near, "\n"))
}

func toolNames(calls []madeCall) string {
	names := make([]string, len(calls))
	for i, call := range calls {
		names[i] = call.Name
	}
	return "the calls were: " + strings.Join(names, ", ")
}

func compactJSON(value json.RawMessage) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, value) // it may be empty
	return compact.String()
}
