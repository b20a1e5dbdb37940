//go:build integration

package main

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"evalgate/internal/dockertest"
)

// installedTool returns the folder in which a script of .ci/install puts a tool of the same name.
func installedTool(p *harnessProject, name string) string {
	cache, _ := os.UserCacheDir() // without one, nothing is found
	dir := cmp.Or(os.Getenv("EVALGATE_TEST_"+strings.ToUpper(name)), filepath.Join(cache, "evalgate", name))
	if _, err := os.Stat(dir); err != nil {
		p.Fatalf("%v; run .ci/install/%s", err, name)
	}
	return dir
}

// The prompt and the assertion are in one file, and the tests have no descriptions.
func TestRealPromptfoo(t *testing.T) {
	realHarness{
		preset: "promptfoo", agent: "promptfooconfig.yaml",
		judge: "promptfooconfig.yaml", assertion: `{type: equals, value: "{{word}}"}`, weakened: "",
		install: func(p *harnessProject) {
			modules := installedTool(p, "promptfoo") + "/node_modules"
			p.check(os.Symlink(modules, filepath.Join(p.dir, "node_modules")))
			p.env = append(p.env, "PATH="+modules+"/node/bin:"+os.Getenv("PATH"))
		},
		passes: func(p *harnessProject) int {
			file := filepath.Join(p.TempDir(), "results.json")
			p.run(100, "node_modules/.bin/promptfoo", "eval", "--output", file)
			var output struct {
				Results struct{ Stats struct{ Successes int } }
			}
			p.check(json.Unmarshal([]byte(readDoc(p.T, file)), &output))
			return output.Results.Stats.Successes
		},
	}.test(t)
}

const harborWordTask = `-- task.toml --
task.name = "words/say-WORD"
environment.docker_image = "` + dockertest.Image + `"
-- instruction.md --
Repeat WORD.
-- environment/docker-compose.yaml --
services: {main: {network_mode: none, stop_grace_period: 0s}}
-- tests/test.sh --
#!/bin/sh
grep -cx WORD /tmp/answer >/logs/verifier/reward.txt
`

func TestRealHarbor(t *testing.T) {
	realHarness{
		preset: "harbor", agent: "agent/__init__.py",
		judge: "tasks/beta/tests/test.sh", assertion: "-cx beta", weakened: "-c .",
		install: func(p *harnessProject) {
			docker := dockertest.Start(p.T)
			p.env = append(p.env, docker.Env...)
			p.env = append(p.env, "PATH="+docker.Bin+":"+os.Getenv("PATH")+":"+installedTool(p, "harbor")+"/bin")
			for _, word := range []string{"alpha", "beta", "gamma"} {
				task := txtar.Parse([]byte(strings.ReplaceAll(harborWordTask, "WORD", word)))
				p.check(txtar.Write(task, filepath.Join(p.dir, "tasks", word)))
			}
		},
		passes: func(p *harnessProject) int {
			dir := p.TempDir()
			p.run(0, "env", "PYTHONPATH=.", "PYTHONDONTWRITEBYTECODE=1", "HARBOR_TELEMETRY=0",
				"harbor", "run", "-p", "tasks", "-a", "agent:Repeater", "--jobs-dir", dir, "--job-name", "job")
			var job struct {
				Stats struct {
					Evals map[string]struct{ Metrics []struct{ Mean float64 } }
				}
			}
			p.check(json.Unmarshal([]byte(readDoc(p.T, dir+"/job/result.json")), &job))
			return int(job.Stats.Evals["repeater__tasks"].Metrics[0].Mean*3 + 0.5)
		},
	}.test(t)
}
