package load

import (
	"testing"
	"time"

	"evalgate/schema"
)

const harborToml = "tasks/t/task.toml"

var harborTask = tree{
	taskFile: "", harborToml: "version = \"1.0\"\n", "tasks/t/instruction.md": "Mend it.\n",
	"tasks/t/environment/Dockerfile": dockerfile, "tasks/t/tests/test.sh": "true\n",
}

func TestHarborDefaults(t *testing.T) {
	task := harborTask.with(tree{harborToml: "# Nothing is set.\n"}).load(t).Task("t")
	h := task.Harbor
	equal(t, "the task", []any{task.Goal, task.Timeout.Duration, h.Verifier.Timeout, task.Image.CPUs, task.Image.MemoryMB, h.StorageMB, h.Network, task.HasReference()},
		[]any{"Mend it.\n", time.Duration(0), 10 * time.Minute, 0.0, int64(0), int64(harborMost), true, false})
}

func TestHarborSettings(t *testing.T) {
	task := harborTask.with(tree{"tasks/t/solution/solve.sh": "true\n", "tasks/t/environment/Dockerfile": "", harborToml: "\ufeffschema_version = \"1.1\"\r" + `
task = {name = "org/t", authors = [{name = "A"}]}
metadata = {tags = ["a"], anything = {at = "all"}}
agent = {timeout_sec = 90}
verifier = {timeout_sec = 1.5, user = 1000, env = {A = "b"}}
[environment]
docker_image = "a:1"
cpus = 2
memory = "4G"
gpus = 0
mcp_servers = []
network_mode = "no-network"
`}).load(t).Task("t")
	equal(t, "the verifier", task.Harbor.Verifier,
		schema.HarborPhase{User: "1000", Env: map[string]string{"A": "b"}, Timeout: 1500 * time.Millisecond})
	equal(t, "the task", []any{task.Tags, task.Timeout.Duration, task.Image.Ref, task.Image.CPUs, task.Image.MemoryMB, task.Harbor.Network, task.HasReference()},
		[]any{[]string{"a"}, 90 * time.Second, "a:1", 2.0, int64(4096), false, true})
}

func TestHarborDigest(t *testing.T) {
	trees := map[string]tree{"as it is": harborTask}
	for _, name := range []string{"instruction.md", "environment/Dockerfile", "environment/data", "tests/test.sh", "tests/data", "solution/solve.sh", "task.toml"} {
		trees[name] = harborTask.with(tree{"tasks/t/" + name: "agent.timeout_sec = 1\n"})
	}
	distinctDigests(t, trees)
	described := harborTask.with(tree{harborToml: "# A comment.\nmetadata.difficulty = \"hard\"\n"})
	equal(t, "the digest with metadata", described.load(t).Task("t").Digest, harborTask.load(t).Task("t").Digest)
}

// The digests are those that the first release gives.
func TestHarborDigestsLast(t *testing.T) {
	for want, config := range map[string]string{
		"sha256:79019e635ab408b8c658b2535456671800e82884d04ba4024e3efc90b1ab7cb4": "",
		"sha256:6310dd2c2aee721ae9094d22915d5a999b10240f167c865d102ca4e97e10c8f5": "[agent]\n[verifier.env]\n" +
			"[environment]\ngpu_types = []\nmemory = \"1G\"\n",
	} {
		task := harborTask.with(tree{
			harborToml: config + "\n", "tasks/t/instruction.md": "# canary\nMend it.\n",
			"tasks/t/environment/Dockerfile": "FROM localhost/busybox:test\n",
		}).load(t).Task("t")
		equal(t, "the digest of "+config, task.Digest, want)
	}
}

func TestHarborRefusals(t *testing.T) {
	for want, change := range map[string]tree{
		"environment.gpus is not supported":          {harborToml: "environment.gpus = 1"},
		`harness: preset: "harbor"`:                  {harborToml: "environment.gpus = 1"},
		`os "windows" is not supported`:              {harborToml: `environment.os = "Windows"`},
		"environment.tpu is not supported":           {harborToml: `environment.tpu = {type = "v4", topology = "2x2"}`},
		"verifier.environment is not supported":      {harborToml: "[verifier.environment]"},
		`agent.network_mode "allowlist" is not`:      {harborToml: `agent.network_mode = "allowlist"`},
		`network_mode: invalid value "none"`:         {harborToml: `verifier.network_mode = "none"`},
		"the network but not the verifier":           {harborToml: `verifier.network_mode = "no-network"`},
		"environment.cpus: invalid value many":       {harborToml: `environment.cpus = "many"`},
		"environment.mcp_servers is not supported":   {harborToml: "[[environment.mcp_servers]]\nname = \"a\""},
		"environment.skills_dir is not supported":    {harborToml: `environment.skills_dir = "/s"`},
		"environment.allowed_hosts is not supported": {harborToml: `environment.allowed_hosts = ["example.com"]`},
		"environment.healthcheck is not supported":   {harborToml: "[environment.healthcheck]\ncommand = \"true\""},
		`network_mode "allowlist" is not supported`:  {harborToml: `environment.network_mode = "allowlist"`},
		`_mode "separate" is not supported`:          {harborToml: `verifier.environment_mode = "separate"`},
		"verifier.collect is not supported":          {harborToml: "[[verifier.collect]]\ncommand = \"a\""},
		"steps is not supported":                     {harborToml: "[[steps]]\nname = \"a\""},
		"verifier.env.K: taking a value":             {harborToml: `verifier.env.K = "${KEY}"`},
		`"a b" is not a variable's name`:             {harborToml: `solution.env."a b" = "c"`},
		"agent.timeout_sec: invalid value 0":         {harborToml: "agent.timeout_sec = 0"},
		`environment.memory: invalid value "lots"`:   {harborToml: `environment.memory = "lots"`},
		"want an absolute path":                      {harborToml: `environment.workdir = "app"`},
		"task.toml:1:":                               {harborToml: "version = "},
		"docker-compose.yaml is not supported":       {"tasks/t/environment/docker-compose.yaml": "services: {}"},
		"no instruction.md":                          {"tasks/t/instruction.md": ""},
		"instruction.md is blank":                    {"tasks/t/instruction.md": "\n"},
		"no tests/test.sh":                           {"tasks/t/tests/test.sh": ""},
		"no environment/Dockerfile":                  {"tasks/t/environment/Dockerfile": ""},
		"CRLF line endings":                          {"tasks/t/tests/test.sh": "#!/bin/sh\r\n"},
		"both task.cue and task.toml":                {taskFile: goal + verifies},
	} {
		_, err := (&Loader{Root: harborTask.with(change).write(t)}).Load()
		wantError(t, err, want)
	}
}

func TestHarborReadsAsHarborDoes(t *testing.T) {
	task := harborTask.with(tree{
		"tasks/t/instruction.md":         "<!-- a Canary -->\r\n# canary 2\n\n# Mend\n# the canary\n",
		"tasks/t/environment/Dockerfile": "", "tasks/t/environment/data/in": "1",
		harborToml: `version = "2.0"
agent = {timeout_sec = "90", network_mode = "no-network"}
verifier = {network_mode = "no-network", env = {A = "${HOME:-b}", B = "${HOME}/c"}}
environment = {docker_image = "a:1", os = "Linux", cpus = 0.5, memory = " 1g", gpu_types = ["a"]}
`}).load(t).Task("t")
	equal(t, "the goal", task.Goal, "# Mend\n# the canary\n")
	equal(t, "the variables", task.Harbor.Verifier.Env, map[string]string{"A": "b", "B": "${HOME}/c"})
	equal(t, "the starting files", task.Harbor.Upload.Paths(), []string{"data/in"})
	equal(t, "the settings", []any{task.Timeout.Duration, task.Image.CPUs, task.Image.MemoryMB, task.Harbor.Network},
		[]any{90 * time.Second, 0.5, int64(1024), false})

	both := harborTask.with(tree{harborToml: `environment = {allow_internet = false, network_mode = "public"}`})
	equal(t, "the network by network_mode", both.load(t).Task("t").Harbor.Network, true)
	late := harborTask.with(tree{harborToml: `agent.network_mode = "no-network"`}).load(t).Task("t").Harbor
	equal(t, "the network for the tests alone", []bool{late.Network, late.AgentOffline}, []bool{true, true})
	context := harborTask.with(tree{harborToml: `environment.docker_image = "a:1"`})
	equal(t, "the starting files beside a Dockerfile", len(context.load(t).Task("t").Harbor.Upload), 0)
}

func TestHarborNotice(t *testing.T) {
	plain := harborTask.with(tree{harborToml: "artifacts = []\nmetadata.any = 1\nagent.user = 1"})
	equal(t, "the notice of a plain task", HarborNotice(plain.load(t)), "")

	suite := harborTask.with(tree{
		harborToml: "artifacts = [\"/a\"]\nagent = {user = 1, novel = nan}\n" +
			"[team.search]\nsince = 2020-01-01",
		"tasks/t/solution/notes.md": "a",
		"tasks/u/task.toml":         "agent.novel = 2\nenvironment = {docker_image = \"a:1\", memory = 512}",
		"tasks/u/instruction.md":    "Mend it.", "tasks/u/tests/test.sh": "true\n",
	}).load(t)
	equal(t, "the notice", HarborNotice(suite), "ignored in 2 Harbor tasks (t, u): "+
		"artifacts, environment.memory (it has no unit), solution/ (it has no solve.sh), team, agent.novel")
	equal(t, "the digest with ignored keys", suite.Task("t").Digest, plain.load(t).Task("t").Digest)
}
