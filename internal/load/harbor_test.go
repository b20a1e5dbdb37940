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
	task := harborTask.load(t).Task("t")
	h := task.Harbor
	equal(t, "the task", []any{task.Goal, task.Timeout.Duration, h.Verifier.Timeout, task.Image.CPUs, task.Image.MemoryMB, h.StorageMB, h.Network, task.HasReference()},
		[]any{"Mend it.\n", 10 * time.Minute, 10 * time.Minute, 1.0, int64(2048), int64(10240), true, false})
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

func TestHarborRefusals(t *testing.T) {
	for want, change := range map[string]tree{
		"environment.gpus is not supported":          {harborToml: "environment.gpus = 1"},
		"environment.gpu_types is not supported":     {harborToml: `environment.gpu_types = ["a"]`},
		"environment.mcp_servers is not supported":   {harborToml: "[[environment.mcp_servers]]\nname = \"a\""},
		"environment.skills_dir is not supported":    {harborToml: `environment.skills_dir = "/s"`},
		"environment.allowed_hosts is not supported": {harborToml: `environment.allowed_hosts = ["example.com"]`},
		"environment.healthcheck is not supported":   {harborToml: "[environment.healthcheck]\ncommand = \"true\""},
		`network_mode "allowlist" is not supported`:  {harborToml: `environment.network_mode = "allowlist"`},
		`_mode "separate" is not supported`:          {harborToml: `verifier.environment_mode = "separate"`},
		"verifier.collect is not supported":          {harborToml: "[[verifier.collect]]\ncommand = \"a\""},
		"steps is not supported":                     {harborToml: "[[steps]]\nname = \"a\""},
		"artifacts is not supported":                 {harborToml: `artifacts = ["/a"]`},
		`version "2.0" is not supported`:             {harborToml: `version = "2.0"`},
		"task.toml:2:1: agent.novel is not":          {harborToml: "[agent]\nnovel = 1"},
		"verifier.env.K: taking a value":             {harborToml: `verifier.env.K = "${KEY}"`},
		`"a b" is not a variable's name`:             {harborToml: `solution.env."a b" = "c"`},
		"agent.timeout_sec: invalid value 0":         {harborToml: "agent.timeout_sec = 0"},
		`environment.memory: invalid value "lots"`:   {harborToml: `environment.memory = "lots"`},
		"want an absolute path":                      {harborToml: `environment.workdir = "app"`},
		"network_mode disagree":                      {harborToml: `environment = {allow_internet = false, network_mode = "public"}`},
		"task.toml:1:":                               {harborToml: "version = "},
		"docker-compose and several containers":      {"tasks/t/environment/docker-compose.yaml": "services: {}"},
		"no instruction.md":                          {"tasks/t/instruction.md": ""},
		"instruction.md is blank":                    {"tasks/t/instruction.md": "\n"},
		"no tests/test.sh":                           {"tasks/t/tests/test.sh": ""},
		"no solution/solve.sh":                       {"tasks/t/solution/solution.yaml": "a"},
		"no environment/Dockerfile":                  {"tasks/t/environment/Dockerfile": ""},
		"CRLF line endings":                          {"tasks/t/tests/test.sh": "#!/bin/sh\r\n"},
		"both task.cue and task.toml":                {taskFile: goal + verifies},
	} {
		_, err := (&Loader{Root: harborTask.with(change).write(t)}).Load()
		wantError(t, err, want)
	}
}
