package sandbox

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"evalgate/internal/scratch"
	"evalgate/internal/slowtest"
)

// A backend is one way of confining commands that the conformance suite is run against.
type backend struct {
	name       string
	abi        int // 0 where there is no Landlock
	namespaces bool
	slow       bool // whether to run the slow programs too
	container  bool
	make       func(Policy) (Sandbox, error)
}

var unconfined = backend{name: "none", make: func(p Policy) (Sandbox, error) { return None{p.DiskBytes}, nil }}

// containerBackends need a container engine, and so the integration tag.
var containerBackends []backend

// nativeOnly is a variable that leaves them out.
const nativeOnly = "EVALGATE_TEST_NATIVE_ONLY"

var (
	atStart []func()
	atExit  []func() error
)

// AddContainerBackend adds a back end from a package that imports this one.
// start is called before any test changes HOME, and not in a copy that stands for a parent.
func AddContainerBackend(name string, start func() (func() error, error), confine func(Policy) (Sandbox, error)) {
	if os.Getenv(nativeOnly) != "" {
		return
	}
	atStart = append(atStart, func() { atExit = append(atExit, must(start())) })
	containerBackends = append(containerBackends, backend{name: name, container: true, make: confine})
}

// places are where fixtures go: a private /tmp covers one, and not the other.
var places = []string{"/tmp", "/var/tmp"}

const patience = time.Minute // for what should happen at once

func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == parentRole {
		fmt.Fprintln(os.Stderr, actAsParent(os.Args[2], os.Args[3], os.Args[4]))
		os.Exit(1)
	}
	for _, setUp := range atStart {
		setUp()
	}
	m.Run()
	for _, cleanUp := range atExit {
		check(cleanUp())
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// python is the interpreter itself, without a shim's start-up time.
var python = sync.OnceValue(func() string {
	out := must(exec.Command("python3", "-c", "import os, sys; print(os.path.realpath(sys.executable))").Output())
	return strings.TrimSpace(string(out))
})

// pythonPrefix holds the interpreter, which a fake home would hide.
func pythonPrefix() string { return filepath.Dir(filepath.Dir(python())) }

// each runs a test on each back end, and on any extra ones.
func each(t *testing.T, test func(*testing.T, backend), extra ...backend) {
	for _, b := range slices.Concat(backends(), containerBackends, extra) {
		t.Run(b.name, func(t *testing.T) {
			if reason := b.unavailable(); reason != "" {
				if os.Getenv("EVALGATE_TEST_EVERY_SANDBOX") != "" {
					t.Fatal(reason)
				}
				t.Skip(reason)
			}
			if b.abi > 0 && !b.slow { // an older Landlock than the kernel's
				slowtest.Mark(t)
			}
			test(t, b)
		})
	}
}

// needsHostTools skips a test of finding this machine's toolchains.
func (b backend) needsHostTools(t *testing.T) {
	if b.container {
		t.Skip("a container has its image's tools, and not the host's")
	}
}

// A fixture is a folder that stands for a user's machine.
type fixture struct {
	testing.TB
	root string
}

func newFixture(t testing.TB, place string) fixture {
	root := must(filepath.EvalSymlinks(must(os.MkdirTemp(place, "sbx"))))
	t.Cleanup(func() { check(scratch.Remove(root)) })
	return fixture{t, root}
}

func (f fixture) path(name string) string { return filepath.Join(f.root, name) }

func (f fixture) mkdir(name string) string {
	check(os.MkdirAll(f.path(name), 0o755))
	return f.path(name)
}

func (f fixture) write(text string, names ...string) {
	for _, name := range names {
		f.mkdir(filepath.Dir(name))
		check(os.WriteFile(f.path(name), []byte(text), 0o755))
	}
}

func (f fixture) link(target, name string) {
	f.mkdir(filepath.Dir(name))
	check(os.Symlink(target, f.path(name)))
}

// A testCell is an open cell with the folders of one trial in it.
type testCell struct {
	Cell
	testing.TB
	box       Sandbox
	dir, work string
}

func (f fixture) open(b backend, p Policy) testCell {
	p.Read = append(p.Read, pythonPrefix())
	c := testCell{TB: f.TB, box: must(b.make(p)), dir: f.mkdir("cells/0"), work: f.mkdir("cells/0/work")}
	f.mkdir("cells/0/home")
	f.mkdir("cells/0/tmp")
	c.Cell = must(c.box.Open(c.dir))
	f.Cleanup(func() {
		if err := c.Close(); err != nil {
			f.Errorf("Close() = %v", err)
		}
	})
	return c
}

func commandIn(cell string, argv ...string) Command {
	work, home, tmp := cell+"/work", cell+"/home", cell+"/tmp"
	return Command{
		Argv: argv, Dir: work, Write: []string{work, home, tmp}, Timeout: 3 * patience,
		Env: append(ToolEnv(), "HOME="+home, "TMPDIR="+tmp),
	}
}

func (c testCell) shell(script string) Command { return commandIn(c.dir, "/bin/sh", "-ec", script) }

func (c testCell) run(command Command) (Exit, string) {
	c.Helper()
	var out bytes.Buffer
	command.Stdout = &out
	exit, err := c.Run(c.Context(), command)
	if err != nil {
		c.Fatalf("Run(%q): %v", command.Argv, err)
	}
	return exit, out.String()
}

// succeed runs a command that must exit with 0 and print want.
func (c testCell) succeed(command Command, want string) {
	c.Helper()
	if exit, out := c.run(command); exit.Code != 0 || !strings.Contains(out, want) {
		c.Errorf("%q ended with %+v and printed:\n%s\nwant status 0 and %q", command.Argv, exit, out, want)
	}
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// TestAsOrdinaryUser repeats the conformance suite without root's privileges.
func TestAsOrdinaryUser(t *testing.T) {
	slowtest.Mark(t)
	if os.Geteuid() != 0 {
		t.Skip("the suite is already running as an ordinary user")
	}
	const nobody = 65534
	f := newFixture(t, "/tmp")
	self := must(os.Open(must(os.Executable())))
	defer self.Close()
	f.write(string(must(io.ReadAll(self))), "sandbox.test")
	check(errors.Join(os.Chmod(f.root, 0o755), os.Chown(f.mkdir("home"), nobody, nobody)))
	cmd := exec.CommandContext(t.Context(), f.path("sandbox.test"), "-test.run=^TestConformance", "-test.v", "-test.short")
	cmd.Dir, cmd.Env = f.root, append(os.Environ(), "HOME="+f.path("home"), "TMPDIR=/tmp", nativeOnly+"=1")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	out, err := cmd.CombinedOutput()
	if err != nil || !bytes.Contains(out, []byte("--- PASS: TestConformanceAccess")) {
		t.Fatalf("as nobody: %v\n%s", err, regexp.MustCompile(`(?m)^(===|\s*--- PASS).*\n`).ReplaceAll(out, nil))
	}
	for line := range strings.Lines(string(out)) {
		if strings.Contains(line, "--- SKIP") {
			t.Log("as nobody:", strings.TrimSpace(line))
		}
	}
}

func BenchmarkRun(b *testing.B) {
	b.Run("exec", func(b *testing.B) {
		for b.Loop() {
			must(exec.Command("/usr/bin/true").Output())
		}
	})
	for _, back := range append(backends(), unconfined) {
		if back.slow || back.name == unconfined.name {
			b.Run(back.name, func(b *testing.B) {
				c := newFixture(b, "/tmp").open(back, Policy{DiskBytes: 4 << 30})
				command := commandIn(c.dir, "/usr/bin/true")
				for b.Loop() {
					must(c.Run(b.Context(), command))
				}
			})
			b.Run(back.name+"-open-close", func(b *testing.B) {
				box, dir := must(back.make(Policy{})), newFixture(b, "/tmp").mkdir("cell")
				for b.Loop() {
					check(must(box.Open(dir)).Close())
				}
			})
		}
	}
}
