package verify

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"cuelang.org/go/cue/literal"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"

	"evalgate/internal/runaway"
	"evalgate/internal/slowtest"
	"evalgate/schema"
)

// checkConstraints takes rows of a constraint, a YAML file and part of what comes of them.
func checkConstraints(t *testing.T, rows [][3]string) {
	t.Helper()
	for _, row := range rows {
		constraint := row[0]
		for _, name := range []string{"list", "math", "strings", "struct"} {
			if strings.Contains(constraint, name+".") {
				constraint = fmt.Sprintf("import %q\n%s", name, constraint)
			}
		}
		if err := cueConstraint(constraint).check(); err != nil {
			t.Errorf("%s: %v", row[0], err)
		}
		finding := dataCheck{Format: "yaml", Data: []byte(row[1]), CUE: cueConstraint(constraint)}.judge()
		result := finding.result("f", "yaml")
		if result.Passed != (row[2] == "") || !strings.Contains(result.Message, row[2]) {
			t.Errorf("%s on %q gave %q; want %q", row[0], row[1], result.Message, row[2])
		}
	}
}

func TestWholeNumbersHaveOneKind(t *testing.T) {
	checkConstraints(t, [][3]string{
		{`n: 20`, `n: 20.0`, ""},
		{`n: 20`, `n: 2e1`, ""},
		{`n: -20.0`, `n: -20`, ""},
		{`n: 0`, `n: -0.0`, ""},
		{`n: int & >1`, `n: 20.00`, ""},
		{`n: *1 | int`, `n: 20.0`, ""},
		{`n: float, m: float`, `{n: 20.0, m: 20}`, ""},
		{`float: 1, n: float`, `{float: 1, n: 2}`, "conflicting"},
		{`n: int`, `n: 20.5`, "conflicting"},
		{`n: 20`, `n: 20.000000000000000000001`, "conflicting"},
		{`n: 12345678901234567890123`, `n: 12345678901234567890123`, ""},
		{`n: 12345678901234567890123`, `n: 12345678901234567890124`, "conflicting"},
		{`sum: int, n: int, mean: sum / n`, `{sum: 6.0, n: 2, mean: 3}`, ""},
		{`sum: int, n: int, mean: sum / n`, `{sum: 6, n: 2, mean: 4.0}`, "conflicting"},
		{`n: number, m: n * 1.5`, `{n: 2, m: 3.0}`, ""},
		{`n: math.Sqrt(4)`, `n: 2`, ""},
		{`l: list.Contains(2)`, `l: [2.0]`, ""},
		{`l: list.UniqueItems()`, `l: [2, 2.0]`, "UniqueItems"},
		{`l: list.MatchN(0, {id: 2})`, `l: [{id: 2.0}]`, "MatchN"},
		{`l: list.MatchN(0, {id: 2.0})`, `l: [{id: 2}]`, "MatchN"},
		{`n: >1`, `n: !!float 1e999999999`, ""},
	})
}

func TestValidatorsRequireTheFieldsThatTheyName(t *testing.T) {
	const call = `{tool: "refund", args: id: int}`
	for _, constraint := range []string{
		`l: list.MatchN(>=1, ` + call + `)`,
		`#Call: ` + call + `, l: list.MatchN(1, #Call)`,
		`_call: ` + call + `, l: list.MinItems(1) & list.MatchN(>0, _call)`,
		`l: list.MatchN(1, ` + call + ` | {other: true})`,
		`l: [...matchN(1, [` + call + `, {other: true}])]`,
		`l: [...matchIf({tool: "read"}, _, ` + call + `)]`,
		`l: list.MatchN(1, {tool: "refund", args: matchN(1, [{id: int}])})`,
		`l: list.MatchN(1, {tool: *"refund" | string, args: {id: int, ...}, ...})`,
		`l: list.Contains({tool: "refund", args: id: 4})`,
		`#Call: ` + call + ` | {other: true}, l: list.MatchN(1, #Call)`,
		`#Args: id: int, #Call: {tool: string, args: #Args}, l: list.MatchN(1, #Call & {tool: "refund"})`,
		`#Named: tool: string, #Call: {#Named, args: id: int}, l: list.MatchN(1, #Call)`,
		`_call: ` + call + `, _name: _call.tool, l: list.MatchN(1, _call) & [{tool: _name}]`,
		`_all: refund: ` + call + `, l: list.MatchN(1, _all.refund)`,
		`_all: [` + call + `], l: list.MatchN(1, _all[0])`,
		`_all: [` + call + `], for c in _all if c.tool != "" {l: list.MatchN(1, c)}`,
		`_all: [` + call + `], l: [...matchN(1, _all)]`,
		`_all: of: [` + call + `], l: [...matchN(1, _all.of)]`,
		`_all: [` + call + `, {other: 1}], l: list.MatchN(1, or(_all))`,
		`let c = ` + call + `, l: list.MatchN(1, c)`,
		`let _c = ` + call + `, l: list.MatchN(1, _c)`,
		`_max: id: 9, _min: 1, l: list.MatchN(1, {tool: _, args: id: >_min & <_max.id})`,
		`_want: id: 4, l: list.MatchN(1, close({tool: string, args: id: _want.id}))`,
		`l: list.MatchN(1, {tool: string, if tool == "refund" {args: id: int}, [=~"^x"]: int})`,
	} {
		checkConstraints(t, [][3]string{
			{constraint, `l: [{tool: refund, args: {id: 4}}]`, ""},
			{constraint, `l: [{tool: refund, args: {id: x}}]`, "does not match"},
			{constraint, `l: [{}]`, "does not match"},
			{constraint, `l: [{tool: refund, args: {}}]`, "does not match"},
			{constraint, `l: [{args: {id: 4}}]`, "does not match"},
		})
	}
	checkConstraints(t, [][3]string{
		{`l: list.MatchN(1, {a: 1, b?: 2})`, `l: [{a: 1, c: 3}, {}]`, ""},
		{`l: list.MatchN(0, {tool: "delete"})`, `l: [{text: hello}]`, ""},
		{`l: list.MatchN(0, {tool: "delete"})`, `l: [{tool: delete, id: 1}]`, "MatchN"},
		{`l: list.MatchN(1, list.MatchN(1, {a: 1}))`, `l: [[{}]]`, "MatchN"},
		{`l: list.MatchN(1, {a: [1]})`, `l: [{a: []}]`, "MatchN"},
		{`l: list.UniqueItems()`, `l: [{a: 1}, {a: 1}]`, "UniqueItems"},
		{`l: list.MatchN(1, {a: 1}), n: len(l)`, `{l: [{a: 1}, {}], n: 2}`, ""},
		{`a: _, l: list.MatchN(1, a)`, `{a: {x: [{y: 1}]}, l: [{x: [{y: 1, z: 2}]}, {x: [{}]}]}`, ""},
		{`a: _, l: list.MatchN(1, a)`, `{a: {x: [{y: 1}]}, l: [{x: [{}]}]}`, "MatchN"},
		{`#C: {n: int, {a: 1} | {b: 1}}, l: list.MatchN(2, #C)`, `l: [{n: 1, a: 1}, {n: 1, b: 1}, {n: 1}, {a: 1}]`, ""},
		{`l: list.MatchN(2, {a: "x" | "y" | int | null})`, `l: [{a: x}, {a: 1}, {a: z}, {}]`, ""},
		{`l: list.MatchN(2, {a: 1} | {b: 1})`, `l: [{a: 1, b: 1}, {b: 1}, {}]`, ""},
		{`l: list.MatchN(1, >1), s: list.MatchN(1, strings.HasPrefix("a"))`, `{l: [1, 2, x], s: [ab, b, 1]}`, ""},
		{`l: list.MatchN(1, {a: int, b: a / 2})`, `l: [{a: 4, b: 2}, {a: 4, b: 3}]`, ""},
		{`l: [...matchN(0, [{a: 1}])]`, `l: [{b: 1}]`, ""},
		{`l: [...matchN(>=1, [{a: 1}, {b: 1}])]`, `l: [{c: 1}]`, "does not match"},
		{`l: list.MatchN(1, {a: 1}) | null`, `l: [{}]`, "does not match"},
		{`l: [...matchN(>=1, [{a: 1}])] | null`, `l: [{}]`, "does not match"},
		{`#C: {n: int, {a: 1} | {b: 1}}, l: list.MatchN(0, #C)`, `l: [{n: 1, a: 1, z: 1}]`, ""},
		{`#C: {a: 1} | {b: 1}, l: list.MatchN(1, #C)`, `l: [{a: 1}, {b: 1, z: 1}]`, ""},
		{`#A: a: 1, #B: b: 1, l: list.MatchN(1, {n: int, #A | #B})`, `l: [{n: 1, a: 1}, {n: 1}, {b: 1}]`, ""},
		{`l: list.MatchN(1, {n: int} & ({a: 1} | {b: 1}))`, `l: [{n: 1, a: 1}, {n: 1}, {b: 1}]`, ""},
		{`#T: {_n: int, id: _n}, l: list.MatchN(1, #T & {_n: 2})`, `l: [{id: 1}, {id: 2}, {}]`, ""},
		{`l: list.MatchN(1, close({a: 1}) | close({b: 1}))`, `l: [{a: 1}, {b: 1, z: 1}, {}]`, ""},
		{`#C: a: 1, l: list.MatchN(1, #C)`, `l: [{}]`, "): #C matches 0 list items"},
		{`id: int, l: list.MatchN(1, {order: id})`, `{id: 7, l: [{order: 7}, {order: 8}, {}]}`, ""},
		{`l: list.MatchN(1, {a: int, b: a})`, `l: [{a: 1, b: 1}, {a: 1, b: 2}, {a: 1}]`, ""},
		{`#O: {items: [...{n: int}], to?: {x: 1}}, l: list.MatchN(1, #O)`,
			`l: [{items: [{n: 1}]}, {items: [{}]}, {items: [], to: {}}]`, ""},
		{`#T: {n: int, sub?: [...#T]}, l: list.MatchN(1, #T)`, `l: [{n: 1, sub: [{n: 2}]}, {n: 1, sub: [{}]}]`, ""},
	})
}

func TestFieldsThatAreNotNamedCanStillBeReached(t *testing.T) {
	checkConstraints(t, [][3]string{
		{`a: 1, [string]: int`, `{a: 1, b: x}`, "conflicting"},
		{`a: 1, [=~"b"]: int`, `{a: 1, b: x}`, "conflicting"},
		{`a: string, (a): 1`, `{a: b, b: 1}`, ""},
		{`a: string, "\(a)": 1`, `{a: b, b: 1}`, ""},
		{`close({a: 1})`, `{a: 1, b: 2}`, "not allowed"},
		{`struct.MaxFields(1), a: 1`, `{a: 1, b: 2}`, "MaxFields"},
		{`X="a-b": 1, c: X`, `{a-b: 1, c: 1, d: 1}`, ""},
		{`"_a": 1, "#b": 2`, `{_a: 1, "#b": 2}`, ""},
	})
}

func TestAnyValidYAMLIsRead(t *testing.T) {
	checkConstraints(t, [][3]string{
		{`a: "Logs", b: ["x"], c: {d: 1}`, "a: !Ref Logs\nb: !Join [x]\nc: !!python/object:m.C {d: 1}", ""},
		{`a: "1", b: 1, c: "aGk=", d: {x: null}`, "a: !!str 1\nb: !!float 1\nc: !!binary aGk=\nd: !!set {x}", ""},
		{`a: >1e308, b: < -1e308, c: ".nan"`, `{a: .inf, b: -.Inf, c: .NaN}`, ""},
		{`a: int`, `a: .inf`, ".inf"},
		{`a: >=0`, `a: .nan`, "does not match"},
		{`a: "1 2 3", b: 1`, "a: \"1\r2\r3\"\rb: 1\r", ""},
		{`a: string, b: 1`, "a: \"1\u20282\u00853\"\nb: 1", ""},
		{`a: "\ufeffx", "\ufeff": "\u0000"`, `{"a": "\ufeffx", "\ufeff": "\u0000"}`, ""},
		{`a: "😀/"`, `{"a": "\ud83d\ude00\/"}`, ""},
		{`a: [31, 8, 8, 1000, 0.5, 1, -0.25, "08540"]`, `a: [0x1F, 0o10, 010, 1_000, .5, +1., -2.5e-1, 08540]`, ""},
		{`"1": 1, "true": 2, "null": 3, "[1]": 4, "-1": 5`, `{1: 1, true: 2, ~: 3, [1]: 4, -1: 5}`, ""},
		{`c: {x: 0, y: 1, z: 2}`, "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 0, <<: [*a, *b]}", ""},
		{`a: 1`, "%YAML 1.2\n---\na: 1\n...\n", ""},
		{`a: 1`, "a: !!int x", "not valid YAML"},
		{`a: 1`, "a: &a [*a]", "contains itself"},
		{`a: 1`, "<<: 1", "not a mapping"},
	})
}

func TestDataEqualsItselfInEitherFormat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := map[string]any{
			"text":   rapid.StringOf(rapid.RuneFrom([]rune("a1:#'\"\\(\r\ufeff\u2028\x00é😀"))).Draw(t, "text"),
			"number": rapid.Float64().Draw(t, "number"),
		}
		constraint := fmt.Sprintf("text: %s, number: %g", literal.String.Quote(want["text"].(string)), want["number"])
		for format, marshal := range map[string]func(any) ([]byte, error){"json": json.Marshal, "yaml": yaml.Marshal} {
			data, _ := marshal(want)
			if got := (dataCheck{Format: format, Data: data, CUE: cueConstraint(constraint)}).judge(); got != (dataFinding{}) {
				t.Errorf("%s on %q: %+v", constraint, data, got)
			}
		}
	})
}

func TestHostileDataIsRejected(t *testing.T) {
	bomb := "a0: &a0 [x, x]\n"
	for i := range 60 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	deep := strings.Repeat("[", 100_000) + strings.Repeat("]", 100_000)
	for _, rule := range []string{`"cue":"_"`, `"json_schema":{}`} {
		checkKind(t, schema.Task{}, "data_matches", []kindCase{
			{`{"path":"f.yaml",` + rule + `}`, texts("f.yaml", bomb), "aliases stand for more than the limit"},
			{`{"path":"f.yaml",` + rule + `}`, texts("f.yaml", deep), "exceeded max depth"},
			{`{"path":"f.json",` + rule + `}`, texts("f.json", deep), "exceeded max depth"},
		})
	}
}

// The test binary is also the checker, which starts before any init function of this file.
var _ = func() (limited bool) {
	limited = os.Getenv("TEST_SMALL_HEAP") != ""
	if limited {
		runaway.SetHeapLimit(16 << 20)
	}
	return limited
}()

func TestDataThatPassesALimitIsRejected(t *testing.T) {
	slowtest.Mark(t)
	t.Setenv("TEST_SMALL_HEAP", "1")
	const want = "fail: f.yaml cannot be checked: checking it takes more memory than the limit of 16 MiB"
	large := texts("f.yaml", "["+strings.Repeat("[1],", 1_000_000)+"]")
	counted := fmt.Sprintf(`{"path":"f.yaml","cue":%q}`, "import \"list\"\nn: int, all: list.Range(0, n, 1)")
	checkKind(t, schema.Task{}, "data_matches", []kindCase{
		{`{"path":"f.yaml","cue":"[...]"}`, large, want},
		{`{"path":"f.yaml","json_schema":{}}`, large, want},
		{counted, texts("f.yaml", "n: 1e12"), want},
		{counted, texts("f.yaml", "{n: 2, all: [0, 1]}"), "pass"},
	})
}

// The properties are seeded, unless -rapid.seed gives another seed.
func init() { _ = flag.Set("rapid.seed", "1") }
