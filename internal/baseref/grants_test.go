package baseref

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWhatAChangeMayAdd(t *testing.T) {
	r := newRepo(t)
	own, other := r.commit("."), r.commit("other")
	judged := func(id string, fields object) object {
		return object{"tasks." + id: task(verifier("llm_judge", fields))}
	}
	having := func(id, field string, value any) object {
		added := task(verifier("file_absent", object{"path": id}))
		added[field] = value
		return object{"tasks." + id: added}
	}
	online := func(id string) object {
		return having(id, "verifiers", list{verifier("shell_exit_zero", object{"run": id, "network": true})})
	}
	gateway := object{"base_url": "https://user:hunter2@example.com/v1", "api_key_env": "KEY"}
	sameGateway := object{"base_url": gateway["base_url"], "api_key_env": "KEY", "rubric": "another"}
	crossed := object{"api": "anthropic", "api_key_env": "OPENAI_API_KEY"}
	keyed := list{verifier("shell_exit_zero", object{"env": list{"KEY"}})}
	price := object{"prices.m": object{"input": 0, "output": 0}}
	foreign := object{"path": "other", "commit": other}
	for name, c := range map[string]struct {
		has, adds object
		finding   string
	}{
		"a plain task":          {nil, having("y", "timeout", "1h"), ""},
		"the usual judge":       {nil, judged("y", nil), ""},
		"a judge elsewhere":     {nil, judged("y", gateway), "send $KEY to a judge at example.com"},
		"a judge's other key":   {nil, judged("y", object{"api_key_env": "TOKEN"}), "send $TOKEN"},
		"the ref's judge":       {judged("x", gateway), judged("y", sameGateway), ""},
		"its key elsewhere":     {judged("x", gateway), judged("y", object{"api_key_env": "KEY"}), "send $KEY"},
		"Anthropic's judge":     {nil, judged("y", object{"api": "anthropic"}), ""},
		"OpenAI's key there":    {nil, judged("y", crossed), "send $OPENAI"},
		"a secret header":       {nil, judged("y", object{"header_env": object{"A": "TOKEN"}}), "send $TOKEN"},
		"a header":              {nil, judged("y", object{"headers": object{"X-Route": "b"}}), "send $OPENAI"},
		"the network":           {nil, online("y"), "with the network open"},
		"the network again":     {online("x"), online("y"), "with the network open"},
		"a verifier's secret":   {nil, having("y", "verifiers", keyed), "give $KEY to a verifier"},
		"an image":              {having("x", "image", "a"), having("y", "image", "b"), "run in the image b"},
		"the suite's image":     {object{"image": "a"}, having("y", "goal", "h"), ""},
		"a build":               {nil, having("y", "image", object{"build": "one"}), "build an image"},
		"its own history":       {nil, having("y", "repo", object{"path": "one", "commit": own}), ""},
		"another repository":    {nil, having("y", "repo", foreign), "read the repository"},
		"the ref's repository":  {having("x", "repo", foreign), having("y", "repo", foreign), ""},
		"an invariant":          {nil, object{"invariants.y.run": "env"}, "outside the sandbox"},
		"a price":               {nil, price, ""},
		"a price under a limit": {object{"gate.max_mean_cost": 1}, price, `prices."m" was added`},
		"a variable":            {nil, object{"candidates.x.vars.EFFORT": "low"}, ""},
		"PATH":                  {nil, object{"candidates.x.vars.PATH": "."}, "vars.PATH"},
		"fewer retries":         {nil, object{"retries": 0}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			findings := repo{t, r.dir}.review(suiteWith(c.has), suiteWith(c.has, c.adds))
			expect(t, findings, c.finding)
			if strings.Contains(findings, "hunter2") {
				t.Errorf("a password is shown: %s", findings)
			}
		})
	}
}

func TestChangedHarborStartingFiles(t *testing.T) {
	r := newRepo(t)
	r.writeSuite(suiteWith())
	r.write("tasks/h/task.toml", "environment.docker_image = \"a:1\"\n")
	r.write("tasks/h/instruction.md", "Find the answer.")
	r.write("tasks/h/tests/test.sh", "#!/bin/sh\n")
	r.write("tasks/h/environment/question", "6 * 7")
	r.commit(".")
	expect(t, r.changes(), "")
	r.write("tasks/h/environment/answer", "42")
	expect(t, r.changes(), "the task starts from other files")
}

func TestAddedHarborTasks(t *testing.T) {
	r := newRepo(t)
	add := func(id string) {
		r.write("tasks/"+id+"/task.toml", "version = \"1.0\"\n")
		r.write("tasks/"+id+"/instruction.md", id)
		r.write("tasks/"+id+"/tests/test.sh", "#!/bin/sh\n")
		r.write("tasks/"+id+"/environment/Dockerfile", "FROM "+id)
	}
	r.writeSuite(suiteWith())
	r.commit(".")
	add("first")
	expect(t, r.changes(), "use the network in its container")
	r.commit(".")
	add("second")
	expect(t, r.changes(), "")
}

func TestATaskMayNotSupplyWhatIsNoLongerLaid(t *testing.T) {
	const uncovered = "lay no longer covers skills/fix"
	whole, named := object{".": "agent"}, object{"skills": "agent/skills"}
	for name, c := range map[string]struct {
		was, now        object
		solves, deletes string
		finding         string
	}{
		"the entry is dropped":         {was: named, now: object{}, finding: uncovered},
		"the entry is narrowed":        {was: named, now: object{"skills/other": "agent/skills/other"}, finding: uncovered},
		"the entry is widened":         {was: object{"skills": "agent/skills", "y": "agent"}, now: whole},
		"no task has the path":         {was: object{"docs": "agent"}, now: object{}},
		"a skill is deleted":           {was: named, now: named, deletes: "agent/skills/fix"},
		"a skill under . is deleted":   {was: whole, now: whole, deletes: "agent/skills/fix"},
		"a folder under . is deleted":  {was: whole, now: whole, deletes: "agent/skills", finding: uncovered},
		"the solution works beside it": {whole, whole, "skills/new", "agent/skills/fix", uncovered},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t)
			r.write("agent/skills/fix", "new")
			r.write("agent/skills/other", "new")
			history := object{"tasks.x.setup": files("skills/fix", "old")}
			if c.solves != "" {
				history["tasks.x.expected"] = files(c.solves, "solved")
			}
			r.writeSuite(suiteWith(history, object{"candidates.x.lay.workspace": c.was}))
			r.commit(".")
			r.writeSuite(suiteWith(history, object{"candidates.x.lay.workspace": c.now}))
			if c.deletes != "" {
				must(t, os.RemoveAll(filepath.Join(r.dir, c.deletes)))
			}
			expect(t, r.changes(), c.finding)
		})
	}
}
