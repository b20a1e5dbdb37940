//go:build integration

package main

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"evalgate/internal/container"
	"evalgate/internal/enginetest"
	"evalgate/schema"
)

// harborPoints names the bits of each task's reward, from the lowest.
var harborPoints = map[string][]string{
	"built": {
		"server", "home", "/logs/agent", "/logs/artifacts", "agent's user", "agent's variables", "bash",
		"image's /tests", "tests' user and variables", "ENTRYPOINT",
	},
	"late":   {"work before the time-out", "environment/", "no memory limit", "no processor limit"},
	"forged": {"agent's user", "image's user"},
}

// fullReward is a reward of 1, in the unit that the tasks count in.
const fullReward = 1024

type harborTrial struct{ agent, task string }

// harborRewards are what Harbor gives. They are written out so that a task which breaks for both does not pass.
var harborRewards = map[harborTrial]float64{
	{"oracle", "built"}: 0b1111111111, {"scripted", "built"}: 0b1110111111, {"nop", "built"}: 0b1110000000,
	{"oracle", "late"}: 0b1111, {"scripted", "late"}: 0b1111, {"nop", "late"}: 0b1110,
	{"oracle", "forged"}: 0b11, {"scripted", "forged"}: fullReward, {"nop", "forged"}: 0b10,
}

// TestHarborRewards has the real Harbor and evalgate, on each engine, run the same tasks with the same agents.
func TestHarborRewards(t *testing.T) {
	t.Run("harbor", func(t *testing.T) {
		t.Parallel()
		compareRewards(t, rewardsOfHarbor(t), harborRewards)
	})
	want := maps.Clone(harborRewards)
	want[harborTrial{"scripted", "forged"}] = 0b11 // Harbor believes the process that the agent left behind
	enginetest.Each(t, func(t *testing.T, engine *enginetest.Engine) {
		t.Parallel()
		compareRewards(t, rewardsOfEvalgate(t, engine), want)
	})
}

func compareRewards(t *testing.T, got, want map[harborTrial]float64) {
	for trial, reward := range want {
		given, found := got[trial]
		if !found {
			t.Errorf("%+v has no reward", trial)
			continue
		}
		var differ []string
		for bit, point := range harborPoints[trial.task] {
			if (int(given)^int(reward))>>bit&1 == 1 {
				differ = append(differ, point)
			}
		}
		if given != reward {
			t.Errorf("%+v has a reward of %v/%d, want %v; they differ in %q", trial, given, fullReward, reward, differ)
		}
	}
}

// harborProject writes the tasks, less the text without, in a folder that also has the engine's client in bin.
func harborProject(t *testing.T, engine *enginetest.Engine, without string) *harnessProject {
	engine.Need(t)
	p := &harnessProject{T: t, dir: t.TempDir()}
	files := txtar.Parse([]byte(strings.ReplaceAll(readDoc(t, "testdata/harbor_rewards.txtar"), without, "")))
	p.check(txtar.Write(files, p.dir))
	for task := range harborPoints {
		p.check(os.Link(p.dir+"/points.sh", filepath.Join(p.dir, "tasks", task, "tests", "points.sh")))
	}
	bin := t.TempDir()
	_, err := engine.Client(bin)
	p.check(err)
	p.env = append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), container.EngineVariable+"="+engine.Name)
	return p
}

// printedBy returns a command's output. Its status says nothing of rewards, so a failure is only logged.
func printedBy(p *harnessProject, argv ...string) []byte {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(p.Context(), argv[0], argv[1:]...)
	cmd.Dir = p.dir
	cmd.Env = p.env
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	p.Logf("%q: %v\n%s", argv, err, &stderr)
	return out
}

func rewardsOfHarbor(t *testing.T) map[harborTrial]float64 {
	// Harbor needs an image from a registry for that mode, so offline.yaml takes the network away instead.
	p := harborProject(t, enginetest.Docker, `network_mode = "no-network"`)
	p.env = append(p.env, "PYTHONPATH=.", "HARBOR_TELEMETRY=0", "HOME="+t.TempDir())
	t.Logf("%s", printedBy(p, "unshare", "--net", installedTool(p, "harbor")+"/bin/harbor", "run", "-c", "job.yaml", "-y"))
	results, err := filepath.Glob(p.dir + "/jobs/job/*/result.json")
	p.check(err)
	rewards := map[harborTrial]float64{}
	for _, file := range results {
		var result struct {
			Task      string                                      `json:"task_name"`
			Agent     struct{ Name string }                       `json:"agent_info"`
			Verifier  *struct{ Rewards struct{ Reward float64 } } `json:"verifier_result"`
			Exception json.RawMessage                             `json:"exception_info"`
		}
		p.check(json.Unmarshal([]byte(readDoc(t, file)), &result))
		if result.Verifier == nil {
			t.Logf("%s: %s", file, result.Exception)
			continue
		}
		rewards[harborTrial{result.Agent.Name, result.Task}] = result.Verifier.Rewards.Reward * fullReward
	}
	return rewards
}

func rewardsOfEvalgate(t *testing.T, engine *enginetest.Engine) map[harborTrial]float64 {
	p := harborProject(t, engine, "")
	rewards := map[harborTrial]float64{}
	for _, agent := range []string{"oracle", "nop", "scripted"} {
		var report schema.Report
		out := printedBy(p, "evalgate", "run", "--candidate", agent, "--jobs", "3", "--format", "json")
		p.check(json.Unmarshal(out, &report))
		for _, task := range report.Tasks {
			for _, sample := range slices.Concat(task.Samples, task.Errored) {
				t.Logf("%s on %s: %s", agent, task.TaskID, sample.Detail)
				if sample.Score != nil {
					rewards[harborTrial{agent, task.TaskID}] = *sample.Score * fullReward
				}
			}
		}
	}
	return rewards
}
