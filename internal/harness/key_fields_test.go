package harness

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"evalgate/internal/schematest"
	"evalgate/internal/slowtest"
)

// An effect is what a change does to a trial's key.
type effect string

const (
	onAgent   effect = "the agent's half changes"
	onJudge   effect = "the judge's half alone changes"
	onNothing effect = "the key stays"
)

// A change gives a field another value than it has in the suite that given adds to.
type change struct {
	want  effect
	value string // JSON
	given string // JSON: the values of other fields by path, null for none
	why   string // a field does not matter
}

func agent(value string, given ...string) change {
	return change{want: onAgent, value: value, given: strings.Join(given, ",")}
}

func judged(value string, given ...string) change {
	return change{want: onJudge, value: value, given: strings.Join(given, ",")}
}

func inert(why, value string, given ...string) change {
	return change{want: onNothing, value: value, given: strings.Join(given, ","), why: why}
}

const (
	plans   = "it says how many trials are made and when, not what one is"
	decides = "it says what the trials mean"
	labels  = "it is a label"
	probes  = "only probes use it, and they are run anew"
	noTrial = "it runs outside any trial"
	chooses = "it chooses a candidate, whose own settings are in the key"
)

func fieldChanges(firstCommit, secondCommit string) map[string]change {
	repo := `"tasks.*.repo": {"path": "repo", "commit": "` + firstCommit + `"}`
	priced, checked := `"prices.*": {"input": 1, "output": 1}`, `"invariants.*.run": "true"`
	table := map[string]change{
		"suite":                inert(labels, `"other"`),
		"trials":               inert(plans, `7`),
		"baseline_trials":      inert(plans, `7`),
		"retries":              inert(plans, `7`),
		"retry_delay":          inert(plans, `"7s"`),
		"budget.trials":        inert(plans, `7`),
		"budget.cost":          inert(plans, `7`),
		"budget.time":          inert("a trial that it cuts off is not kept", `"7s"`),
		"default_candidate":    inert(chooses, `"x"`),
		"evolve.optimiser":     inert(chooses, `"other"`, `"candidates.other.run": "true"`),
		"evolve.held_out":      inert(labels, `"x"`, `"tasks.*.tags": ["x"]`),
		"invariants.*.run":     inert(noTrial, `"false"`, checked),
		"invariants.*.timeout": inert(noTrial, `"7s"`, checked),

		"gate.scope":              inert(decides, `"suite"`),
		"gate.control":            inert(decides, `false`),
		"gate.allow_stale":        inert(decides, `true`),
		"gate.false_alarm_rate":   inert(decides, `0.01`),
		"gate.baseline":           inert(decides, `"~1.4"`),
		"gate.probes":             inert(probes, `["reference"]`),
		"gate.min_mutation_score": inert(probes, `0.5`),

		"sandbox":              agent(`"auto"`),
		"read":                 agent(`["lib"]`),
		"disk_mb":              agent(`7`),
		"prices.*.input":       agent(`7`, priced),
		"prices.*.output":      agent(`7`, priced),
		"prices.*.cache_read":  agent(`7`, priced),
		"prices.*.cache_write": agent(`7`, priced),

		"candidates.*.preset":  agent(`"codex"`, `"candidates.*.keys": ["HOME"]`),
		"candidates.*.model":   agent(`"large"`),
		"candidates.*.run":     agent(`"false"`),
		"candidates.*.args":    agent(`["-v"]`),
		"candidates.*.program": agent(`"sh"`),
		"candidates.*.install": agent(`"make"`),
		"candidates.*.version": agent(`"echo 1"`),
		"candidates.*.output":  agent(`"codex"`),
		"candidates.*.builtin": agent(`"fake_success"`, `"candidates.*": {"builtin": "apply_known_fixes"}`),
		"candidates.*.files":   agent(`["lib"]`),
		"candidates.*.read":    agent(`["lib"]`),
		"candidates.*.env":     agent(`["HOME"]`),
		"candidates.*.keys":    agent(`["HOME"]`),
		"candidates.*.gateway": agent(`["HOME"]`),
		"candidates.*.vars":    agent(`{"A": "b"}`),
		"candidates.*.git":     agent(`true`),
		"candidates.*.network": agent(`true`),
		"candidates.*.timeout": agent(`"7s"`),
		"candidates.*.meta":    agent(`{"model": "large"}`),

		"tasks.*.goal":               agent(`"Do more."`),
		"tasks.*.setup.files":        agent(`{"a": "other"}`),
		"tasks.*.timeout":            agent(`"7s"`),
		"tasks.*.repo.commit":        agent(`"`+secondCommit+`"`, repo),
		"tasks.*.repo.path":          agent(`"repo/sub"`, repo),
		"tasks.*.expected.files":     judged(`{"a": "other"}`),
		"tasks.*.hidden.files":       judged(`{"check": "x"}`),
		"tasks.*.shared":             judged(`["lib"]`),
		"tasks.*.deletes":            judged(`["b"]`),
		"tasks.*.editable":           judged(`["a"]`),
		"tasks.*.requires":           judged(`["sh"]`),
		"tasks.*.skip_probes":        judged(`["wrong"]`),
		"tasks.*.no_change":          judged(`false`),
		"tasks.*.id":                 inert("it must be the task's name, which is in the key", `"x"`),
		"tasks.*.tags":               inert(labels, `["x"]`),
		"tasks.*.renamed_from":       inert(decides, `"old"`),
		"tasks.*.trials":             inert(plans, `7`),
		"tasks.*.wrong.*.files":      inert(probes, `{"a": "wrong"}`),
		"tasks.*.also_right.*.files": inert(probes, `{"a": "right"}`),
	}
	for field, value := range map[string]string{
		"answer": `"b"`, "tool_calls.*.name": `"b"`, "tool_calls.*.args": `{"id": 1}`,
	} {
		const calls = `.tool_calls": [{"name": "a"}]`
		table["tasks.*.expected."+field] = judged(value, `"tasks.*.expected`+calls)
		for _, solution := range []string{"tasks.*.wrong.*", "tasks.*.also_right.*"} {
			table[solution+"."+field] = inert(probes, value, `"`+solution+calls)
		}
	}
	rows := `"tasks": null, "datasets.*": {"file": "a.csv", "task": {"goal": "a", "verifiers": [` +
		`{"kind": "answer", "equals": "a"}]}}`
	table["datasets.*.file"] = agent(`"b.csv"`, rows)
	table["datasets.*.task"] = agent(`{"goal": "b", "verifiers": [{"kind": "answer", "equals": "a"}]}`, rows)
	table["datasets.*.row"] = inert("it only says which rows are valid", `{"id": "a"}`, rows)
	for field, value := range map[string]string{
		"preset": `"inspect"`, "run": `"false"`, "args": `["-x"]`, "format": `"csv"`, "files": `["lib", "images"]`,
		"timeout": `"7s"`, "pass_score": `0.1`, "max_score": `7`, "system": `"a"`, "prompt": `"a"`, "scorer": `"a"`,
	} {
		kind := `"format": "jsonl"`
		if field == "preset" {
			kind = `"preset": "pytest"`
		}
		table["harness."+field] = agent(value, `"tasks": null, "sandbox": null, "candidates.*": {"files": ["agent"]}`,
			`"harness": {"run": "true", "files": ["lib"], `+kind+`}`)
	}
	for _, place := range []string{"candidates.*.lay.workspace.*", "candidates.*.lay.home.*"} {
		table[place] = agent(`"lib"`, `"`+place+`": "agent"`, `"candidates.*.files": ["agent", "lib"]`)
		table[place+".text"] = agent(`"b"`, `"`+place+`.text": "a"`)
	}
	for _, image := range []string{"image", "tasks.*.image"} {
		pulled := `"` + image + `.ref": "a:1"`
		table[image] = agent(`"a:2"`, `"`+image+`": "a:1"`)
		table[image+".ref"] = agent(`"a:2"`, pulled)
		table[image+".build"] = agent(`"images/b"`, `"`+image+`.build": "images/a"`)
		table[image+".cpus"] = agent(`7`, pulled)
		table[image+".memory_mb"] = agent(`77`, pulled)
		table[image+".processes"] = agent(`77`, pulled)
		table[image+".build_timeout"] = judged(`"7s"`, pulled)
	}
	for _, service := range []string{"services.*", "tasks.*.services.*", "candidates.*.services.*"} {
		served := `"` + service + `.run": "a"`
		table[service+".run"] = agent(`"b"`, served)
		table[service+".files"] = agent(`["lib"]`, served)
		table[service+".ready"] = agent(`"true"`, served)
		table[service+".start_timeout"] = agent(`"7s"`, served)
	}
	for _, prepare := range []string{"prepare", "tasks.*.prepare", "candidates.*.prepare"} {
		runs := `"` + prepare + `.run": "true"`
		table[prepare+".run"] = agent(`"false"`, runs)
		table[prepare+".network"] = agent(`true`, runs)
		table[prepare+".env"] = agent(`["HOME"]`, runs)
		table[prepare+".timeout"] = agent(`"7s"`, runs)
	}
	addLimits(table)
	addVerifiers(table)
	return table
}

func addLimits(table map[string]change) {
	limits := map[string]string{
		"must_pass": `true`, "min_pass_rate": `0.5`, "max_drop": `0.5`, "block_suspect": `true`, "max_mean_cost": `7`,
		"min_score": `0.5`, "max_mean_latency": `"7s"`, "max_p95_latency": `"7s"`,
		"max_mean_cost_ratio": `7`, "max_mean_latency_ratio": `7`, "max_p95_latency_ratio": `7`,
	}
	for name, value := range limits {
		table["gate."+name] = inert(decides, value)
	}
	maps.Copy(limits, map[string]string{"detect_drop": `0.5`, "quarantine": `"flaky"`})
	for name, value := range limits {
		table["gate.tags.*."+name] = inert(decides, value, `"tasks.*.tags": ["x"]`)
		table["gate.tasks.*."+name] = inert(decides, value)
	}
}

func addVerifiers(table map[string]change) {
	const (
		path     = `"path": "b"`
		leniency = `"exact_line_endings": true, "exact_final_newline": true`
		runs     = `"run": "false", "timeout": "7s", "network": true, "env": ["A"], "vars": {"A": "b"}`
	)
	for kind, fields := range map[string][2]string{ // as it is, and another value for each field
		"file_equals": {`"path": "a"`, path + `, "content": "x", ` + leniency},
		"regex_match": {`"path": "a", "pattern": "a"`, path + `, "pattern": "b", "negate": true`},
		"answer": {`"number": 1`, `"equals": "a", "contains": "a", "lacks": "a", "matches": "a", "number": 2,
			"tolerance": 1, "case_sensitive": true`},
		"tool_calls": {`"called": [{"name": "a"}], "never": [{"name": "b"}]`, `"ordered": true, "max": 7,
			"called.*": "c", "called.*.name": "c", "called.*.args": {"id": 1},
			"never.*": "c", "never.*.name": "c", "never.*.args": {"id": 1}`},
		"file_exists":     {`"path": "a"`, path},
		"file_absent":     {`"path": "a"`, path},
		"file_unchanged":  {`"path": "a"`, path},
		"data_matches":    {`"path": "a"`, path + `, "format": "yaml", "cue": "int", "json_schema": "{}"`},
		"shell_exit_zero": {`"run": "true"`, runs + `, "stdout": "x"`},
		"score":           {`"run": "true"`, runs + `, "pass_at": 0.7`},
		"output_equals": {`"run": "true", "cases": [{"stdout": "a"}]`, runs + `, ` + leniency +
			`, "stdin": "x", "stdout": "x", "cases.*.stdin": "x", "cases.*.stdout": "x"`},
		"tests_pass": {`"min_tests": 1`, runs + `, "runner": "go", "args": ["-v"], "format": "tap", "report": "r",
			"tests": ["x"], "ignore": ["x"], "min_tests": 7`},
		"llm_judge": {`"model": "m", "rubric": "r", "files": ["a"], "examples": [{"files": {"a": "a"}, "passes": true}]`,
			`"model": "x", "rubric": "x", "files": ["b"], "base_url": "http://localhost/v1", "api_key_env": "K",
			"temperature": 1, "max_tokens": 7, "max_completion_tokens": 7, "seed": 7, "timeout": "7s",
			"max_input_bytes": 7, "min_agreement": 0.5, "examples.*.files": {"a": "x"}, "examples.*.passes": false,
			"examples.*.answer": "x", "examples.*.goal": "x", "examples.*.reference": "x", "show_goal": true,
			"show_reference": true, "pass_at": 0.5, "votes": 3, "api": "anthropic", "headers": {"A": "b"},
			"header_env": {"A": "B"}`},
	} {
		prefix := "tasks.*.verifiers." + kind + "."
		given := `"tasks.*.verifiers": [{"kind": "` + kind + `", ` + fields[0] + `}]`
		var others map[string]json.RawMessage
		if err := json.Unmarshal([]byte("{"+fields[1]+"}"), &others); err != nil {
			panic(kind + ": " + err.Error())
		}
		for name, value := range others {
			table[prefix+name] = judged(string(value), given)
		}
		table[prefix+"kind"] = change{want: onJudge, given: given} // against the suite's own verifier
	}
}

func TestEachFieldIsInTheKeyOrDoesNotMatter(t *testing.T) {
	slowtest.Mark(t)
	f := newSuiteFixture(t)
	f.write("images/a/Dockerfile", "FROM a\n")
	f.write("images/b/Dockerfile", "FROM b\n")
	f.write("a.csv", "id\na\n")
	f.write("b.csv", "id\nb\n")
	f.write("repo/sub/file", "1")
	first := f.commit("repo")
	f.write("repo/sub/file", "2")
	table := fieldChanges(first, f.commit("repo"))
	schematest.Cover(t, table)
	for field, c := range table {
		t.Run(field, func(t *testing.T) {
			f := suiteFixture{t, f.root}
			before, after := f.declare(c.given), f.declare()
			if c.value != "" {
				after = f.declare(c.given, `"`+field+`": `+c.value)
			}
			if before == after {
				t.Fatalf("the change leaves the suite as it is:\n%s", before)
			}
			f.write("evalgate.cue", before)
			was := f.key()
			f.write("evalgate.cue", after)
			if got := effectOf(was, f.key()); got != c.want {
				t.Errorf("%s; want that %s (%s)", got, c.want, c.why)
			}
		})
	}
}
