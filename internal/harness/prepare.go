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

	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/internal/prepared"
	"evalgate/internal/redact"
	"evalgate/internal/sandbox"
	"evalgate/internal/scratch"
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
	once    sync.Once
	cache   prepared.Cache
	machine string   // a hash of what they can see of it
	keys    sync.Map // by the digest of what declares one
	byKey   sync.Map // of *preparation
	layouts sync.Map // by layoutKey
}

type preparation struct {
	turn     chan struct{} // full while a trial fetches or makes it
	entry    *prepared.Entry
	failures []error
}

func (p *preparations) close() {
	for _, value := range p.byKey.Range {
		if entry := value.(*preparation).entry; entry != nil {
			_ = entry.Close() // it was only read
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
	e.preparations.machine = hashOf(parts, versions, Contents(ctx, e.suite, e.suite.Read))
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
	all.once.Do(func() { e.openCache(context.WithoutCancel(ctx)) })
	image := ""
	if r.image != nil {
		c, err := e.container(ctx, r.image, nil)
		if err != nil {
			return "", nil, err
		}
		image = c.image.ID
	}
	known, ok := all.keys.Load(digest + image)
	if !ok {
		known = hashOf(all.machine, image, r.Run, r.Network, r.Env, r.dir, hashFiles(r.files))
		all.keys.Store(digest+image, known)
	}
	state, _ := all.byKey.LoadOrStore(known, &preparation{turn: make(chan struct{}, 1)})
	return known.(string), state.(*preparation), nil
}

// output returns what a recipe leaves, and runs it unless that is cached.
func (e *Engine) output(ctx context.Context, digest string, r recipe) (*prepared.Entry, error) {
	key, p, err := e.preparation(ctx, digest, r)
	if err != nil {
		return nil, err
	}
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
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
	dir, err := os.MkdirTemp(e.dir, "prepare")
	if err != nil {
		return err
	}
	defer scratch.Remove(dir) //nolint:errcheck // the engine's folder goes in the end
	at := prepared.Places{Work: e.placeIn(dir, "work"), Home: e.placeIn(dir, "home")}
	t := &episode{Engine: e, slot: &slot{box: e.box, dir: dir}, work: workspace.Dir(filepath.Join(at.Work, r.dir))}
	defer t.slot.close() //nolint:errcheck // its command has ended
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
	defer leave()                                 //nolint:errcheck // the next run sweeps up what is left
	hider := newRedactor(e.suite, r.secrets()...) // under watch, the engine may be older than the recipe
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

func (r recipe) secrets() (secrets []redact.Secret) {
	for _, name := range r.Env {
		secrets = append(secrets, redact.Secret{Name: name, Value: os.Getenv(name)})
	}
	return secrets
}

func (r recipe) environment() (env []string) {
	names := r.Env
	if r.Network && r.image == nil {
		names = slices.Concat(trustVariables, names)
	}
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// taskOutput returns what a task's prepare leaves.
func (e *Engine) taskOutput(ctx context.Context, task *schema.Task) (*prepared.Entry, error) {
	return e.output(ctx, task.Digest, recipe{Prepare: task.Prepare, files: task.Setup, image: task.Image})
}
