package baseref

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"evalgate/internal/schematest"
	"evalgate/internal/slowtest"
)

// A loosening changes one field from was to now. Nil leaves the field out.
type loosening struct {
	was, now any
	finding  string // a part of what it must be reported as
	safe     string // or else why it needs no approval
	context  object // what else both suites need
}

func needs(was, now any, finding string) loosening {
	return loosening{was: was, now: now, finding: finding}
}

func safe(was, now any, why string) loosening { return loosening{was: was, now: now, safe: why} }

func changed(was, now any) loosening { return needs(was, now, "changed: its goal") }

func (l loosening) given(path string, value any) loosening {
	context := object{path: value}
	maps.Copy(context, l.context)
	l.context = context
	return l
}

type table = map[string]loosening

func under(prefix string, fields table) table {
	all := table{}
	for name, l := range fields {
		all[prefix+name] = l
	}
	return all
}

func joined(tables ...table) table {
	all := table{}
	for _, fields := range tables {
		maps.Copy(all, fields)
	}
	return all
}

func TestEachFieldNeedsApprovalOrIsSafe(t *testing.T) {
	slowtest.Mark(t)
	r := newRepo(t)
	first := r.commit(".")
	r.write("one/more", "text")
	second := r.commit(".")
	fields := joined(
		suiteFields(), imageFields("image"), under("candidates.*.", candidateFields()), under("gate.", gateFields()),
		under("tasks.*.", taskFields(first, second)), imageFields("tasks.*.image"), verifierFields(),
		serviceFields(), harnessFields(), datasetFields(r),
		prepareFields("prepare"), prepareFields("tasks.*.prepare"),
	)
	schematest.Cover(t, fields)
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		t.Run(field, func(t *testing.T) {
			l, path := fields[field], strings.ReplaceAll(field, "*", "x")
			if (l.finding == "") == (l.safe == "") {
				t.Fatal("give either the finding or the reason why there is none")
			}
			was := suiteWith(l.context, object{path: l.was})
			now := suiteWith(l.context, object{path: l.now})
			if strings.HasSuffix(path, ".kind") { // another kind has other fields
				now = suiteWith(object{"tasks.x.verifiers": list{verifier(l.now.(string), nil)}})
			}
			expect(t, repo{t, r.dir}.review(was, now), l.finding)
		})
	}
}

func suiteFields() table {
	const cutShort = "a run that is cut short is inconclusive, and one that is not is judged the same"
	price := func(name string) loosening {
		return needs(2, 1, `prices."x" was lowered`).given("prices.x", object{"input": 2, "output": 2, name: 2})
	}
	other := object{"run": "false"}
	return table{
		"suite":             safe("s", "t", "it only labels reports"),
		"trials":            needs(3, 2, "trials was lowered"),
		"baseline_trials":   needs(10, 9, "baseline_trials was lowered"),
		"retries":           needs(3, 4, "retries was raised"),
		"retry_delay":       safe("1s", "1h", "it changes when a trial is tried again, not how often"),
		"default_candidate": needs("x", "y", "swapped").given("candidates.y", other),
		"sandbox":           needs("auto", "none", "turned off"),
		"read":              needs(nil, list{"one"}, `read gained "one"`),
		"disk_mb":           needs(1, 2, "disk_mb went from"),

		"invariants.*.run":     needs("make", "true", "was changed from"),
		"invariants.*.timeout": needs("1s", "2s", "was raised").given("invariants.x.run", "make"),

		"budget.trials": safe(100, 1, cutShort),
		"budget.cost":   safe(100, 1, cutShort),
		"budget.time":   safe("1h", "1s", cutShort),

		"evolve.held_out":  safe("x", "y", "the gate runs every task, held out or not"),
		"evolve.optimiser": needs("y", "x", "swapped").given("candidates.y", other), // the other is the default

		"prices.*.input":       price("input"),
		"prices.*.output":      price("output"),
		"prices.*.cache_read":  price("cache_read"),
		"prices.*.cache_write": price("cache_write"),
	}
}

func harnessFields() table {
	fields := table{"timeout": needs("1m", "2m", "harness.timeout was raised")}
	for name, now := range (object{
		"run": "false", "args": list{"-x"}, "format": "csv", "files": list{"one", "one/more"}, "pass_score": 0.1,
		"max_score": 5, "system": "a", "prompt": "a", "scorer": "a", "preset": "pytest",
	}) {
		was := object{"run": "true", "format": "jsonl", "files": list{"one"}}
		fields[name] = needs(was[name], now, "harness has other settings")
	}
	fields["preset"] = needs("inspect", "pytest", "harness has other settings")
	for name, l := range fields {
		harness := object{"run": "true", "format": "jsonl", "files": list{"one"}}
		if name == "preset" {
			delete(harness, "format")
		}
		fields[name] = l.given("tasks", nil).given("harness", harness).given("candidates.x", object{"files": list{"two"}})
	}
	return under("harness.", fields)
}

func candidateFields() table {
	const judged = "it is part of the agent, which is what the gate judges"
	const swapped = "was swapped"
	unlaid := func(was any) loosening {
		return needs(was, nil, "lay no longer covers x").given("tasks.x.setup", files("x", "an old skill"))
	}
	return table{
		"preset":  needs("codex", "claude-code", swapped).given("candidates.x.run", nil),
		"run":     needs("true", "false", swapped),
		"args":    needs(nil, list{"--other"}, swapped),
		"program": needs("a", "b", swapped).given("candidates.x", object{"preset": "codex"}),
		"output":  needs("codex", nil, swapped),
		"builtin": needs("fake_success", "apply_known_fixes", swapped).given("candidates.x.run", nil),
		"files":   needs(nil, list{"one"}, `gained "one"`),
		"read":    needs(nil, list{"one"}, `gained "one"`),
		"env":     needs(nil, list{"A"}, "env gained"),
		"keys":    needs(nil, list{"A"}, "env gained"),
		"gateway": needs(nil, list{"A"}, "env gained"),
		"network": needs(false, true, "network is now true"),
		"timeout": needs("1m", "2m", "timeout was raised"),
		"vars": needs(nil, object{"OPENAI_BASE_URL": "https://example.com"}, "vars.OPENAI_BASE_URL was changed").
			given("candidates.x", object{"preset": "codex"}),

		"lay.workspace.*": unlaid("one/Dockerfile"),
		"lay.workspace.*.text": safe("a", "b", judged+"; the task's file stays covered").
			given("tasks.x.setup", files("x", "an old skill")),
		"lay.home.*":      needs("one", "two", `gained "two"`),
		"lay.home.*.text": safe("a", "b", judged),

		"prepare.run":     needs("make", "true", "was changed from").given("candidates.x.prepare.network", true),
		"prepare.network": needs(false, true, "with the network open").given("candidates.x.prepare.run", "make"),
		"prepare.env":     needs(nil, list{"A"}, "prepare.env gained").given("candidates.x.prepare.run", "make"),
		"prepare.timeout": safe("1m", "2m", "no trial gains time").given("candidates.x.prepare.run", "make"),

		"model":   safe("a", "b", judged),
		"git":     safe(false, true, "the repository holds only what the workspace does"),
		"install": safe("a", "b", "it is shown, never run"),
		"version": safe("a", "b", "it runs in the candidate's sandbox with no network, and is only recorded"),
		"meta":    safe(nil, object{"a": 1}, "it is only recorded"),
	}
}

func gateFields() table {
	limits := table{}
	for name, values := range map[string][2]any{
		"must_pass": {true, false}, "block_suspect": {true, false}, "min_pass_rate": {0.5, 0.4}, "max_drop": {0, 0.1},
		"min_score": {0.5, 0.4}, "max_mean_cost": {0, 1}, "max_mean_latency": {"1s", "2s"}, "max_p95_latency": {"1s", "2s"},
		"max_mean_cost_ratio": {1, 2}, "max_mean_latency_ratio": {1, 2}, "max_p95_latency_ratio": {1, 2},
	} {
		limits[name] = needs(values[0], values[1], name+" was loosened")
	}
	narrow := joined(limits, table{
		"detect_drop": needs(0.1, 0.2, "detect_drop was loosened"),
		"quarantine":  needs(nil, "flaky", "quarantine was added"),
	})
	return joined(limits, under("tags.*.", narrow), under("tasks.*.", narrow), table{
		"false_alarm_rate":   needs(0.05, 0.01, "false_alarm_rate was lowered"),
		"min_mutation_score": needs(0.5, 0.4, "min_mutation_score was lowered"),
		"baseline":           needs("~2", "~1", "gate.baseline was changed"),
		"scope":              needs(nil, "suite", "gate.scope was changed"),
		"control":            needs(nil, false, "gate.control was turned off"),
		"allow_stale":        needs(nil, true, "gate.allow_stale was turned on"),
		"probes":             needs(nil, list{"reference"}, "gate.probes dropped"),
	})
}

func serviceFields() table {
	const wait = "it says only when the agent's own server is taken to be up"
	shared := table{
		"run": changed("a", "b"), "files": changed(list{"one"}, nil),
		"ready": changed("a", "b"), "start_timeout": changed("1m", "2m"),
	}
	all := table{}
	for prefix, fields := range map[string]table{
		"services.*.": shared, "tasks.*.services.*.": shared,
		"candidates.*.services.*.": {
			"run": needs("a", "b", "was swapped"), "files": needs(nil, list{"one"}, `gained "one"`),
			"ready": safe("a", "b", wait), "start_timeout": safe("1m", "2m", wait),
		},
	} {
		for name, l := range fields {
			if name != "run" {
				l = l.given(strings.ReplaceAll(prefix, "*", "x")+"run", "a")
			}
			all[prefix+name] = l
		}
	}
	return all
}

func imageFields(image string) table {
	limit := func(was, now any) loosening {
		return changed(was, now).given(strings.ReplaceAll(image, "*", "x")+".ref", "a")
	}
	return under(image, table{
		"":               changed("a", "b"),
		".ref":           changed("a", "b"),
		".build":         changed("one", "two"),
		".build_timeout": limit("1m", "2m"),
		".cpus":          limit(1, 2),
		".memory_mb":     limit(16, 32),
		".processes":     limit(8, 16),
	})
}

func prepareFields(prepare string) table {
	setting := func(was, now any) loosening {
		return changed(was, now).given(strings.ReplaceAll(prepare, "*", "x")+".run", "make")
	}
	return under(prepare, table{
		".run":     changed("make", "true"),
		".network": setting(false, true),
		".env":     setting(nil, list{"A"}),
		".timeout": setting("1m", "2m"),
	})
}

// taskFields takes two commits that hold different files.
func taskFields(first, second string) table {
	a, b := object{"a": "1"}, object{"a": "2"}
	calls := list{object{"name": "a"}}
	const right = "it shows that the verifiers accept enough"
	const wrong = "wrong/x was dropped or changed"
	return table{
		"expected.answer":            changed("a", "b"),
		"expected.tool_calls.*.name": changed("a", "b").given("tasks.x.expected.tool_calls", calls),
		"expected.tool_calls.*.args": changed(a, b).given("tasks.x.expected.tool_calls", calls),

		"wrong.*.answer":            needs("a", "b", wrong),
		"wrong.*.tool_calls.*.name": needs("a", "b", wrong).given("tasks.x.wrong.x.tool_calls", calls),
		"wrong.*.tool_calls.*.args": needs(a, b, wrong).given("tasks.x.wrong.x.tool_calls", calls),

		"also_right.*.answer":            safe("a", "b", right),
		"also_right.*.tool_calls.*.name": safe("a", "b", right).given("tasks.x.also_right.x.tool_calls", calls),
		"also_right.*.tool_calls.*.args": safe(a, b, right).given("tasks.x.also_right.x.tool_calls", calls),

		"id":           safe(nil, "x", "it must equal the task's name"),
		"renamed_from": safe(nil, "y", "it only excuses a new name for the same digest"),
		"trials":       needs(5, 4, "trials was lowered"),

		"tags": needs(list{"x"}, nil, "joined or left tag").
			given("gate.tags.x.must_pass", true).given("tasks.y", task(verifier("file_absent", nil))),

		"wrong.*.files":      needs(a, b, "wrong/x was dropped or changed"),
		"also_right.*.files": safe(a, b, "it shows that the verifiers accept enough, which lets no worse work pass"),

		"goal":           changed("g", "h"),
		"setup.files":    changed(a, b),
		"expected.files": changed(a, b),
		"hidden.files":   changed(a, b),
		"shared":         changed(list{"one"}, nil),
		"deletes":        changed(list{"a"}, nil).given("tasks.x.setup.files", a),
		"no_change":      changed(false, true).given("tasks.x.wrong.x.files", a),
		"skip_probes":    changed(nil, list{"leak"}),
		"editable":       changed(nil, list{"**"}),
		"timeout":        changed("1m", "2m"),
		"requires":       changed(list{"sh"}, nil),
		"repo.path":      changed("one", "two").given("tasks.x.repo.commit", first),
		"repo.commit":    changed(first, second).given("tasks.x.repo.path", "."),
	}
}

func verifierFields() table {
	text, flag, count := changed("a", "b"), changed(true, false), changed(2, 1)
	names := changed(list{"a"}, list{"b"})
	timeout := changed("1m", "2m")
	leniency := table{"exact_line_endings": flag, "exact_final_newline": flag}
	command := table{
		"run": text, "timeout": timeout, "network": changed(false, true),
		"env": names, "vars": changed(nil, object{"A": "b"}),
	}
	examples := list{object{"files": object{"a": "1"}, "passes": true}}
	cases := list{object{"stdout": "a"}}
	// The first element of each list is the one that changes.
	inList := map[string]object{"examples": {"examples": examples}, "cases": {"cases": cases}}

	all := table{}
	for kind, fields := range map[string]table{
		"answer": {
			"equals": text, "contains": text, "lacks": text, "matches": text,
			"number": count, "tolerance": count, "case_sensitive": flag,
		},
		"tool_calls": {
			"called.*": text, "called.*.name": text, "called.*.args": changed(nil, object{"id": 1}), "ordered": flag,
			"never.*": text, "never.*.name": text, "never.*.args": changed(nil, object{"id": 1}), "max": count,
		},
		"file_exists":     {"path": text},
		"file_absent":     {"path": text},
		"file_unchanged":  {"path": text},
		"file_equals":     joined(leniency, table{"path": text, "content": text}),
		"regex_match":     {"path": text, "pattern": text, "negate": flag},
		"data_matches":    {"path": text, "format": changed("json", "yaml"), "cue": text, "json_schema": text},
		"shell_exit_zero": joined(command, table{"stdout": text}),
		"score":           joined(command, table{"pass_at": changed(1, 0)}),
		"output_equals": joined(command, leniency, table{
			"stdin": text, "stdout": text, "cases.*.stdin": text, "cases.*.stdout": text,
		}),
		"tests_pass": joined(command, table{
			"runner": changed("go", "node"), "format": changed("go", "tap"), "report": text,
			"args": names, "tests": names, "ignore": names, "min_tests": count,
		}),
		"llm_judge": {
			"model": text, "rubric": text, "files": names, "base_url": text, "api_key_env": text, "timeout": timeout,
			"temperature": count, "max_tokens": count, "max_completion_tokens": count, "seed": count,
			"max_input_bytes": count, "min_agreement": changed(1, 0),
			"examples.*.files": changed(object{"a": "1"}, object{"a": "2"}), "examples.*.passes": flag,
			"examples.*.answer": text, "examples.*.goal": text, "examples.*.reference": text,
			"show_goal": flag, "show_reference": flag, "pass_at": changed(1, 0.5), "votes": count,
			"api": changed("openai", "anthropic"), "headers": changed(object{"A": "1"}, object{"A": "2"}),
			"header_env": changed(object{"A": "X"}, object{"A": "Y"}),
		},
	} {
		for name, l := range joined(fields, table{"kind": changed(kind, "file_absent")}) {
			if name == "kind" && kind == "file_absent" {
				l.now = "file_exists"
			}
			parent, _, _ := strings.Cut(name, ".")
			all["tasks.*.verifiers."+kind+"."+name] = l.given("tasks.x.verifiers", list{verifier(kind, inList[parent])})
		}
	}
	return all
}
