package load

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"evalgate/internal/cuefile"
	"evalgate/internal/fileset"
	"evalgate/internal/textfile"
	"evalgate/schema"
)

const harborFile = "task.toml"

// loadHarbor loads a folder that has a task.toml.
func (t *taskLoader) loadHarbor() {
	t.Fallback = schema.Pos{File: t.Relative(filepath.Join(t.dir, harborFile))}
	t.task = &schema.Task{ID: filepath.Base(t.dir), Pos: t.Fallback}
	t.checkID()
	config, authored, ok := t.readHarborConfig(t.harborText(harborFile))
	if !ok {
		return
	}
	t.task.Goal = t.harborText("instruction.md")
	if strings.TrimSpace(t.task.Goal) == "" && len(t.Problems) == 0 {
		t.Addf(t.Fallback, "instruction.md is blank; write what the agent is to do")
	}
	t.applyHarborConfig(config)
	h := t.task.Harbor
	h.Tests, h.Solution = t.harborFolder("tests", schema.HarborTest), fileset.Set{}
	if slices.Contains(t.entries, "solution") {
		h.Solution = t.harborFolder("solution", schema.HarborSolution)
	}
	t.harborEnvironment()
	digest := sha256.New()
	fmt.Fprintf(digest, "harbor %s %q %s\n", authored, t.task.Goal, t.task.Image.Ref)
	for _, files := range []fileset.Set{h.Tests, h.Solution} {
		fmt.Fprintf(digest, "\n%d files\n", len(files))
		files.Hash(digest)
	}
	t.task.Digest = fmt.Sprintf("sha256:%x", digest.Sum(nil))
}

func (t *taskLoader) harborText(name string) string {
	data, err := textfile.Read(filepath.Join(t.dir, name), cuefile.MaxSourceBytes)
	t.CheckUTF8(filepath.Join(t.dir, name), data)
	if errors.Is(err, fs.ErrNotExist) {
		t.Addf(t.Fallback, "the task has no %s; add one", name)
	} else if err != nil {
		t.Addf(t.Fallback, "%s: %v", name, err)
	}
	return string(data)
}

// harborFolder reads a folder that must hold script, and makes the script one that can be run.
func (t *taskLoader) harborFolder(folder, script string) fileset.Set {
	files, err := fileset.Read(filepath.Join(t.dir, folder), ".")
	f, found := files[script]
	first, _, _ := strings.Cut(string(f.Data), "\n")
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		t.Addf(t.Fallback, "%v", err)
	case !found:
		t.Addf(t.Fallback, "the task has no %s/%s; add one", folder, script)
	case strings.HasSuffix(first, "\r"):
		t.Addf(t.Fallback, "%s/%s has CRLF line endings, which no shell runs; convert it to LF", folder, script)
	case strings.HasPrefix(first, "\ufeff"):
		t.Addf(t.Fallback, "%s/%s starts with a byte order mark, which no shell runs; save it without one", folder, script)
	default:
		f.Exec = true
		files[script] = f
	}
	return files
}

// harborEnvironment settles the image. As in Harbor, docker_image wins over a Dockerfile.
func (t *taskLoader) harborEnvironment() {
	dir := filepath.Join(t.dir, "environment")
	entries, _ := os.ReadDir(dir) // with docker_image there need be none
	for _, e := range entries {
		name := strings.TrimPrefix(e.Name(), "docker-")
		if name == "compose.yaml" || name == "compose.yml" {
			t.Addf(t.Fallback, "environment/%s: docker-compose and several containers are not supported%s", e.Name(),
				harborRemedy)
			return
		}
	}
	if image := t.task.Image; image.Ref == "" {
		if err := readContext(image, dir); errors.Is(err, fs.ErrNotExist) {
			t.Addf(t.Fallback, "the task has no environment/%s; add one, or set environment.docker_image", schema.Dockerfile)
		} else if err != nil {
			t.Addf(t.Fallback, "%v", err)
		}
	}
}

// applyHarborConfig fills in the task from task.toml, with Harbor's defaults.
func (t *taskLoader) applyHarborConfig(c harborConfig) {
	limit := func(key string, seconds *float64) time.Duration {
		return time.Duration(t.harborAmount(key, seconds, 600) * float64(time.Second))
	}
	env, image := c.Environment, defaultImage()
	image.Ref, image.CPUs = env.DockerImage, t.harborAmount("environment.cpus", env.CPUs, 1)
	image.MemoryMB = t.harborSize("environment.memory", env.Memory, env.MemoryMB, 2048)
	image.BuildTimeout.Duration = limit("environment.build_timeout_sec", env.BuildTimeoutSec)
	t.task.Image, t.task.Timeout.Duration = &image, limit("agent.timeout_sec", c.Agent.TimeoutSec)
	t.task.Tags = c.tags()
	t.task.Harbor = &schema.Harbor{
		Network: *cmp.Or(env.AllowInternet, new(true)) && env.NetworkMode != "no-network",
		Workdir: env.Workdir, Env: env.Env, StorageMB: t.harborSize("environment.storage", env.Storage, env.StorageMB, 10240),

		Agent:  schema.HarborPhase{User: harborUser(c.Agent.User), Timeout: t.task.Timeout.Duration},
		Solver: schema.HarborPhase{User: harborUser(c.Agent.User), Timeout: t.task.Timeout.Duration, Env: c.Solution.Env},
		Verifier: schema.HarborPhase{User: harborUser(c.Verifier.User),
			Timeout: limit("verifier.timeout_sec", c.Verifier.TimeoutSec), Env: c.Verifier.Env},
	}
}
