package load

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"evalgate/internal/cuefile"
	"evalgate/internal/fileset"
	"evalgate/internal/text"
	"evalgate/internal/textfile"
	"evalgate/schema"
)

const (
	harborFile    = "task.toml"
	harborCompose = "docker-compose.yaml" // Harbor reads it under no other name

	// harborProcesses stops a fork bomb. Harbor has no such limit, so it is far above what work needs.
	harborProcesses = 8192
	// harborSolveTime limits a reference solution whose task gives the agent no limit.
	harborSolveTime = time.Hour
)

// harborCanary matches the comments at the top of an instruction that mark a benchmark's text.
var harborCanary = regexp.MustCompile(`(?i)^([ \t]*(<!--.*canary.*-->|#.*canary.*)[ \t\r]*(\n|$))+([ \t\r]*\n)*`)

// loadHarbor loads a folder that has a task.toml.
func (t *taskLoader) loadHarbor() {
	t.Fallback = schema.Pos{File: t.Relative(filepath.Join(t.dir, harborFile))}
	h := new(schema.Harbor)
	t.task = &schema.Task{ID: filepath.Base(t.dir), Pos: t.Fallback, Harbor: h}
	t.checkID()
	config, authored, ok := t.readHarborConfig(t.harborText(harborFile))
	if !ok {
		return
	}
	t.task.Tags = config.tags()
	if t.refuseHarborFeatures(config) { // its files may rightly be laid out otherwise
		return
	}
	instruction := t.harborText("instruction.md")
	t.task.Goal = harborCanary.ReplaceAllString(instruction, "")
	if strings.TrimSpace(t.task.Goal) == "" && len(t.Problems) == 0 {
		t.Addf(t.Fallback, "instruction.md is blank; write what the agent is to do")
	}
	t.applyHarborConfig(config)
	h.Tests, h.Solution = t.harborFolder("tests", schema.HarborTest), fileset.Set{}
	if t.harborHas("solution", schema.HarborSolution) {
		h.Solution = t.harborFolder("solution", schema.HarborSolution)
	} else if t.harborHas("solution") {
		t.ignoref("solution/ (it has no %s)", schema.HarborSolution)
	}
	t.harborEnvironment()
	slices.Sort(h.Ignored)
	h.Ignored = slices.Compact(h.Ignored)
	digest := sha256.New()
	fmt.Fprintf(digest, "harbor %s %q %s\n", authored, instruction, t.task.Image.Ref)
	for _, files := range []fileset.Set{h.Tests, h.Solution} {
		fmt.Fprintf(digest, "\n%d files\n", len(files))
		files.Hash(digest)
	}
	t.task.Digest = fmt.Sprintf("sha256:%x", digest.Sum(nil))
}

// ignoref lists something in a Harbor task that has no effect.
func (t *taskLoader) ignoref(format string, args ...any) {
	t.task.Harbor.Ignored = append(t.task.Harbor.Ignored, fmt.Sprintf(format, args...))
}

// harborHas reports whether the task's folder has that path.
func (t *taskLoader) harborHas(names ...string) bool {
	return fileset.Exists(filepath.Join(t.dir, filepath.Join(names...)))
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
	first, _, _ := strings.Cut(f.Data.Source(), "\n")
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
	for name := range files {
		if path.Base(name) == ".harborignore" {
			t.ignoref(".harborignore (every file is copied)")
		}
	}
	return files
}

// harborEnvironment settles the image. As in Harbor, docker_image wins over a Dockerfile,
// and with no Dockerfile the folder holds starting files.
func (t *taskLoader) harborEnvironment() {
	dir := filepath.Join(t.dir, "environment")
	var err error
	switch {
	case t.task.Image.Ref == "":
		err = readContext(t.task.Image, dir)
	case t.harborHas("environment") && !t.harborHas("environment", schema.Dockerfile):
		t.task.Harbor.Upload, err = fileset.Read(dir, ".")
	}
	if errors.Is(err, fs.ErrNotExist) {
		t.Addf(t.Fallback, "the task has no environment/%s; add one, or set environment.docker_image", schema.Dockerfile)
	} else if err != nil {
		t.Addf(t.Fallback, "%v", err)
	}
	for _, name := range []string{"docker-compose.yml", "compose.yaml", "compose.yml"} {
		if t.harborHas("environment", name) {
			t.ignoref("the services of environment/%s", name)
		}
	}
}

// applyHarborConfig fills in the task from task.toml, with Harbor's defaults.
func (t *taskLoader) applyHarborConfig(c harborConfig) {
	limit := func(key string, seconds any, otherwise float64) time.Duration {
		return time.Duration(t.harborAmount(key, seconds, otherwise) * float64(time.Second))
	}
	env, h := c.Environment, t.task.Harbor
	if env.Workdir != "" && !path.IsAbs(env.Workdir) {
		t.Addf(t.Fallback, "environment.workdir: invalid value %q (want an absolute path)", env.Workdir)
	}
	t.task.Image = &schema.Image{
		Ref:          env.DockerImage,
		CPUs:         t.harborAmount("environment.cpus", env.CPUs, 0),
		MemoryMB:     t.harborSize("environment.memory", env.Memory, env.MemoryMB, 0),
		Processes:    harborProcesses,
		BuildTimeout: schema.Duration{Duration: limit("environment.build_timeout_sec", env.BuildTimeoutSec, 600)},
	}
	t.task.Timeout.Duration = limit("agent.timeout_sec", c.Agent.TimeoutSec, 0)
	h.Network = c.online(c.Verifier.harborPhase)
	h.AgentOffline = !c.online(c.Agent)
	h.Workdir = env.Workdir
	h.Env = t.harborVariables("environment", env.Env)
	h.StorageMB = t.harborSize("environment.storage", env.Storage, env.StorageMB, harborMost)
	h.Agent = schema.HarborPhase{User: harborUser(c.Agent.User), Timeout: t.task.Timeout.Duration}
	h.Solver = schema.HarborPhase{
		User:    h.Agent.User,
		Env:     t.harborVariables("solution", c.Solution.Env),
		Timeout: cmp.Or(h.Agent.Timeout, harborSolveTime),
	}
	h.Verifier = schema.HarborPhase{
		User:    harborUser(c.Verifier.User),
		Env:     t.harborVariables("verifier", c.Verifier.Env),
		Timeout: limit("verifier.timeout_sec", c.Verifier.TimeoutSec, 600),
	}
}

// HarborNotice names, once for all of a suite's Harbor tasks, what they hold that has no effect. It is "" for nothing.
func HarborNotice(suite *schema.Suite) string {
	var ids []string
	counts := map[string]int{}
	for _, task := range suite.Tasks {
		if task.Harbor == nil || len(task.Harbor.Ignored) == 0 {
			continue
		}
		ids = append(ids, task.ID)
		for _, what := range task.Harbor.Ignored {
			counts[what]++
		}
	}
	if len(ids) == 0 {
		return ""
	}
	ignored := slices.Sorted(maps.Keys(counts))
	// The rarest come first, since they are the likeliest to be misspelt.
	slices.SortStableFunc(ignored, func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
	return text.Line(fmt.Sprintf("ignored in %s (%s): %s",
		text.Count(len(ids), "Harbor task"), text.Some(ids), text.Some(ignored)))
}
