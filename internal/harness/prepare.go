package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/semaphore"

	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/once"
	"evalgate/internal/prepared"
	"evalgate/internal/sandbox"
	"evalgate/internal/shell"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// prepareBehaviour stands for evalgate itself in the key of a cached output.
const prepareBehaviour = 1

// maxPrepareTries is how often one engine runs a prepare that keeps failing.
const maxPrepareTries = 2

// toolchainPrograms are those whose versions an output most often depends on.
var toolchainPrograms = []string{"go", "python3", "python", "node", "rustc", "java", "ruby", "cc"}

// trustVariables say which certificates to trust. A prepare with the network gets them.
var trustVariables = []string{
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "PIP_CERT", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
	"GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO",
}

// A recipe is a prepare command with all that it is given.
type recipe struct {
	*schema.Prepare
	files fileset.Set
	image *schema.Image
	dir   string // where among the files it runs
}

// preparations holds what an engine knows of its prepare commands.
type preparations struct {
	opened  sync.Once
	cache   prepared.Cache
	machine string                   // a hash of what they can see of it
	keys    once.Map[string, string] // by the digest of what declares one
	byKey   once.Map[string, *preparation]
	layouts once.Map[layoutKey, *layout]
}

type preparation struct {
	turn     *semaphore.Weighted // held while a trial fetches or makes it
	entry    *prepared.Entry
	failures []error
}

func (p *preparations) close() {
	for state := range p.byKey.Values {
		if state.entry != nil {
			_ = state.entry.Close() // it was only read
		}
	}
}

// openCache finds the cache. The engine's own folder stands in for one that
// cannot be written, or that came with a checkout.
func (e *Engine) openCache(ctx context.Context) {
	dir := prepared.UserDir()
	// Not MkdirAll, which would make a home folder for a user who has none.
	for _, folder := range []string{filepath.Dir(filepath.Dir(dir)), filepath.Dir(dir), dir} {
		_ = os.Mkdir(folder, 0o700) // it may be there already
	}
	const mayWrite = 2
	if syscall.Access(dir, mayWrite) != nil || committed(ctx, dir) {
		dir, _ = os.MkdirTemp(e.dir, "cache") // its first use reports a failure
	}
	e.preparations.cache = prepared.Cache{Dir: dir, MaxBytes: prepared.MaxBytes}
	parts := []any{prepareBehaviour, schema.Platform, e.box.Name(), len(e.placeIn(e.dir, ""))}
	for _, name := range toolchainPrograms {
		program, _ := exec.LookPath(name)
		program, _ = filepath.EvalSymlinks(program)
		if info, err := os.Stat(program); err == nil && !info.IsDir() {
			parts = append(parts, program, info.Size())
		}
	}
	versions := slices.DeleteFunc(slices.Clone(e.env), func(v string) bool { return strings.HasPrefix(v, "PATH=") })
	e.preparations.machine = Hash(parts, versions, Contents(ctx, e.suite, e.suite.Read))
}

// cacheFolders returns the folder of cached outputs, if there is one.
func cacheFolders() []string {
	if dir := prepared.UserDir(); dir != "" {
		return []string{dir}
	}
	return nil
}

// committed reports whether git tracks anything in the cache's folder.
func committed(ctx context.Context, dir string) bool {
	dir, _ = filepath.EvalSymlinks(dir)
	return git.Repo{Dir: filepath.Dir(dir)}.Tracks(ctx, filepath.Base(dir))
}

// placeIn returns a path in a slot's folder that is as long as every other that it returns.
func (e *Engine) placeIn(dir, kind string) string {
	const room = len("/evalgate-4294967295/999999.annex/4294967295/agent") // a service's, which is the longest
	width := (len(filepath.Dir(e.dir)) + room + 15) / 16 * 16              // so that most machines agree
	name := dir + "/" + kind
	return name + strings.Repeat("_", max(width-len(name), 0))
}

// preparation returns the state of a recipe. digest is that of what declares it.
func (e *Engine) preparation(ctx context.Context, digest string, r recipe) (key string, p *preparation, err error) {
	all := &e.preparations
	all.opened.Do(func() { e.openCache(context.WithoutCancel(ctx)) })
	image := ""
	if r.image != nil {
		c, err := e.container(ctx, r.image, nil)
		if err != nil {
			return "", nil, err
		}
		image = c.image.ID
	}
	key = all.keys.Get(digest+image, func() string {
		return Hash(all.machine, image, r.Run, r.Network, r.Env, r.dir, hashFiles(r.files))
	})
	return key, all.byKey.Get(key, func() *preparation { return &preparation{turn: semaphore.NewWeighted(1)} }), nil
}

// output returns what a recipe leaves, and runs it unless that is cached.
func (e *Engine) output(ctx context.Context, digest string, r recipe) (*prepared.Entry, error) {
	key, p, err := e.preparation(ctx, digest, r)
	if err != nil {
		return nil, err
	}
	if p.turn.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer p.turn.Release(1)
	if p.entry != nil && !p.entry.Damaged() {
		return p.entry, nil
	}
	if len(p.failures) >= maxPrepareTries {
		return nil, p.failures[len(p.failures)-1]
	}
	p.entry, err = e.preparations.cache.Get(ctx, key, func(keep func(prepared.Places) error) error {
		return e.follow(ctx, r, keep)
	})
	if err != nil && ctx.Err() == nil {
		p.failures = append(p.failures, err)
	}
	return p.entry, err
}

// follow runs a recipe in a slot of its own, in which no candidate has been.
func (e *Engine) follow(ctx context.Context, r recipe, keep func(prepared.Places) error) error {
	s, err := openSlot(e.box, e.dir)
	if err != nil {
		return err
	}
	defer s.discard()
	at := prepared.Places{Work: e.placeIn(s.dir, "work"), Home: e.placeIn(s.dir, "home")}
	t := &episode{Engine: e, slot: s, work: workspace.Dir(filepath.Join(at.Work, r.dir))}
	err = errors.Join(
		os.MkdirAll(string(t.work), 0o755), workspace.Dir(at.Work).Fill(r.files),
		os.Mkdir(at.Home, 0o700), workspace.Dir(at.Home).Fill(r.home()),
	)
	if err != nil {
		return err
	}
	leave, err := t.enter(ctx, r.image)
	if err != nil {
		return err
	}
	defer leave()                                         //nolint:errcheck // the next run sweeps up what is left
	hider := newRedactor(e.suite, secretsNamed(r.Env)...) // under watch, the engine may be older than the recipe
	printed := hider.newCapture(maxOutputBytes)
	command := sandbox.Command{
		Argv: shell.Strict(r.Run), Env: r.environment(), Timeout: r.Timeout.Duration, Network: r.Network, Stdout: printed,
	}
	if r.dir != "" {
		command.Write, command.Env = []string{at.Work}, append(command.Env, "EVALGATE_ROOT="+string(t.work))
	}
	exit, err := t.runIn(ctx, at.Home, func(_, _ string) (sandbox.Command, error) { return command, nil })
	var failure string
	switch {
	case err != nil:
		return fmt.Errorf("prepare could not run: %w", err)
	case exit.TimedOut:
		failure = fmt.Sprintf("timed out after %v, which its timeout sets", r.Timeout)
	case exit.DiskFull:
		failure = "failed: " + t.overDisk()
	case exit.Code != 0 && !r.Network:
		failure = fmt.Sprintf("exited with status %d (it has no network without `network: true`)", exit.Code)
	case exit.Code != 0:
		failure = fmt.Sprintf("exited with status %d", exit.Code)
	default:
		return keep(at)
	}
	output := strings.TrimSpace(printed.String())
	return fmt.Errorf("prepare %s\n%s%s", failure, hider.keep(output, maxLogBytes), t.denials(output, ""))
}

// home returns what HOME holds at the start: what makes a build's cache serve in any folder.
func (r recipe) home() fileset.Set {
	settings := ".config/go/env"
	if runtime.GOOS == "darwin" && r.image == nil {
		settings = "Library/Application Support/go/env"
	}
	home := fileset.Set{}
	for name := range r.files {
		switch filepath.Base(name) {
		case "go.mod":
			home[settings] = fileset.File{Data: fileset.Text("GOFLAGS=-trimpath\n")}
		case "Cargo.toml":
			// The sandbox gives .cargo a fixed path. The workspace has none, which rustc's incremental cache needs.
			home[".cargo/config.toml"] = fileset.File{Data: fileset.Text("[profile.dev]\nincremental = false\n")}
		}
	}
	return home
}

func (r recipe) environment() []string {
	names := r.Env
	if r.Network && r.image == nil {
		names = slices.Concat(trustVariables, names)
	}
	return passedOn(names)
}

// taskOutput returns what a task's prepare leaves.
func (e *Engine) taskOutput(ctx context.Context, task *schema.Task) (*prepared.Entry, error) {
	return e.output(ctx, task.Digest, recipe{Prepare: task.Prepare, files: task.Setup, image: task.Image})
}
