package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"evalgate/internal/slowtest"

	"github.com/google/go-cmp/cmp"
)

const multiprocessing = `
import multiprocessing as m
context = m.get_context("fork")
with context.Lock(), context.Pool(2) as pool:
    print("sum", sum(pool.map(abs, [-1, -2])))
`

const loopback = `
import socket
server = socket.create_server(("127.0.0.1", 0))
socket.create_connection(("localhost", server.getsockname()[1])).send(b"hello")
print(server.accept()[0].recv(5))
`

const terminal = `import os; a, b = os.openpty(); os.write(b, b"x"); print(os.read(a, 1))`

// terminalByName opens the second of two terminals as musl does.
const terminalByName = `
import os
_, (a, b) = os.openpty(), os.openpty()
os.write(os.open(os.ttyname(b), os.O_RDWR | os.O_NOCTTY), b"y")
print(os.read(a, 1))
`

const everyday = `
echo a > a; chmod +x a; touch -t 200101010000 a; ln -s a b; cp -p a "$TMPDIR/c"; mv "$TMPDIR/c" "$HOME/c"
mkdir d; tar cf d/t.tar a b; (cd d; tar xpf t.tar); echo > /dev/null; echo e > /dev/stderr
sleep 200 & kill $!; wait $! || :; ulimit -n 64; echo done`

func TestConformancePrograms(t *testing.T) {
	each(t, func(t *testing.T, b backend) {
		t.Parallel()
		c := newFixture(t, "/tmp").open(b, Policy{})
		c.succeed(c.shell(everyday), "done")
		c.succeed(commandIn(c.dir, python(), "-S", "-c", multiprocessing), "sum 3")
		server := commandIn(c.dir, python(), "-S", "-c", loopback)
		if b.namespaces {
			c.succeed(server, "hello")
		}
		server.Network = true
		c.succeed(server, "hello")
		if exit, _ := c.run(c.shell("exit 3")); exit.Code != 3 {
			t.Errorf("exit 3 ended with %+v", exit)
		}
		if b.namespaces || b.container {
			c.succeed(commandIn(c.dir, python(), "-S", "-c", "import os, tempfile; os.openpty(); tempfile.mkstemp(dir='/tmp'); print('ok')"), "ok")
		}
		if b.abi > 0 || b.container {
			c.succeed(commandIn(c.dir, python(), "-S", "-c", terminal), "b'x'")
			c.succeed(commandIn(c.dir, python(), "-S", "-c", terminalByName), "b'y'")
			c.succeed(commandIn(c.dir, python(), "-S", "-c",
				"from socket import *; s = socket(AF_UNIX); s.bind('s'); s.listen(); socket(AF_UNIX).connect('s'); print('ok')"), "ok")
		}
	})
}

// These are the machine's own toolchains, wherever it keeps them.
func TestConformanceInstalledTools(t *testing.T) {
	slowtest.Mark(t)
	for _, tool := range []struct {
		name, script, want string
		slow               bool
	}{
		{"git", "git init -q; echo a > a; git add a; git -c user.name=a -c user.email=a@example.com commit -qm first; git log", "first", false},
		{"python3", "python3 -c 'import ssl; print(6 * 7)'", "42", false},
		{"javac", `echo 'class A { public static void main(String[] a) throws Exception {
			System.out.println(java.io.File.createTempFile("made", null)); } }' > A.java; java A.java`, "/made", true},
		{"go", `echo 'module m' > go.mod
			printf 'package m\nimport "testing"\nfunc TestA(*testing.T) {}\n' > a_test.go
			GOCACHE="$PWD/../tmp/cache" CGO_ENABLED=0 go test -vet=off -gcflags='all=-N -l -dwarf=false'`, "PASS", true},
		{"cargo", "cargo init -q --vcs none --name m; cargo run -q --offline", "Hello", true},
	} {
		t.Run(tool.name, func(t *testing.T) {
			if _, err := exec.LookPath(tool.name); err != nil {
				t.Skip(err)
			}
			if tool.slow && testing.Short() {
				t.Skip("slow")
			}
			cache := newFixture(t, "/tmp").mkdir("cache") // handed from one back end to the next, so Go's library is built once
			each(t, func(t *testing.T, b backend) {
				b.needsHostTools(t)
				if tool.slow && !b.slow {
					t.Skip("slow programs run only at the kernel's own version of Landlock")
				}
				c := newFixture(t, "/tmp").open(b, Policy{})
				check(os.Rename(cache, c.dir+"/tmp/cache"))
				c.succeed(c.shell(tool.script), tool.want)
				check(os.Rename(c.dir+"/tmp/cache", cache))
			})
		})
	}
}

// toolchainsInHome lays out toolchains as their installers do. Each program
// prints a file that it needs from elsewhere in its installation.
func (f fixture) toolchainsInHome() (path, programs []string) {
	for _, tool := range []struct{ bin, program, needs string }{
		{".pyenv/shims", "fake-python", ".pyenv/versions/3.12.0/lib/os.py"},
		{".nvm/versions/node/v22.0.0/bin", "fake-node", ".nvm/versions/node/v22.0.0/lib/node_modules/npm/index.js"},
		{".cargo/bin", "fake-cargo", ".rustup/toolchains/stable/lib/std"},
		{"sdk/go/bin", "fake-go", "sdk/go/pkg/tool/compile"},
		{".local/share/pipx/venvs/tool/bin", "fake-pipx", ".local/share/pipx/venvs/tool/pyvenv.cfg"},
	} {
		f.write("#!/bin/sh\nexec cat "+f.path("home/"+tool.needs), "home/"+tool.bin+"/"+tool.program)
		f.write("+", "home/"+tool.needs)
		path, programs = append(path, f.path("home/"+tool.bin)), append(programs, tool.program)
	}
	f.link(path[len(path)-1]+"/fake-pipx", "home/.local/bin/fake-pipx")
	path[len(path)-1] = f.path("home/.local/bin")
	return path, programs
}

func TestConformanceToolchainsInHome(t *testing.T) {
	python()
	for _, place := range places {
		t.Run(place[1:], func(t *testing.T) {
			each(t, func(t *testing.T, b backend) {
				b.needsHostTools(t)
				f := newFixture(t, place)
				path, programs := f.toolchainsInHome()
				secrets := []string{"home/.cargo/credentials.toml", "home/.npmrc", "home/.local/share/keyrings/login"}
				f.write("secret", secrets...)
				t.Setenv("HOME", f.path("home"))
				t.Setenv("RUSTUP_HOME", "")
				t.Setenv("PATH", strings.Join(append(path, "/usr/bin", "/bin"), ":"))
				c := f.open(b, Policy{})
				c.succeed(c.shell(strings.Join(programs, "; ")+`; echo "$RUSTUP_HOME"`), "+++++"+f.path("home/.rustup"))
				_, out := c.run(c.shell("cat " + f.root + "/" + strings.Join(secrets, " "+f.root+"/")))
				if got, want := strings.Count(out, "secret"), map[bool]int{true: len(secrets)}[b.name == unconfined.name]; got != want {
					t.Errorf("read %d secrets beside the toolchains; want %d:\n%s", got, want, out)
				}
			}, unconfined)
		})
	}
}

func TestConformanceEditableInstall(t *testing.T) {
	repo := newFixture(t, "/var/tmp")
	const purelib = "import sysconfig; print(sysconfig.get_path('purelib'), end='')"
	must(exec.Command(python(), "-m", "venv", "--without-pip", repo.path("agent/.venv")).Output())
	interpreter := repo.path("agent/.venv/bin/python")
	site := string(must(exec.Command(interpreter, "-c", purelib).Output()))
	check(os.WriteFile(site+"/__editable__.library.pth", []byte(repo.path("library/src")+"\n"), 0o644))
	repo.write("answer = 42", "library/src/library/__init__.py")
	repo.write("import library; print(library.answer)", "agent/main.py")
	repo.write("secret", "library/.env")
	each(t, func(t *testing.T, b backend) {
		b.needsHostTools(t)
		c := newFixture(t, "/tmp").open(b, Policy{Own: []string{repo.path("agent")}})
		command := c.shell(fmt.Sprintf("%s %s; if cat %s; then exit 1; fi", interpreter, repo.path("agent/main.py"), repo.path("library/.env")))
		command.Own = true
		c.succeed(command, "42")
	})
}

func TestProfile(t *testing.T) {
	f := newFixture(t, "/tmp")
	f.link(f.mkdir("work"), "link")
	c := confinement{Grants: []grant{{Path: "/usr"}, {Path: "/suite", ListOnly: true}, {Path: `/a "quoted\ name`}, {Path: "/agent", Own: true}}}
	for name, command := range map[string]Command{
		"verifier":  {Write: []string{f.path("link")}},
		"candidate": {Write: []string{f.path("work")}, Own: true, Network: true},
	} {
		golden, got := "testdata/"+name+".sb", strings.ReplaceAll(c.profile(&command), f.root, "/cell")
		if os.Getenv("UPDATE_GOLDEN") != "" {
			check(os.WriteFile(golden, []byte(got), 0o644))
		}
		if diff := cmp.Diff(string(must(os.ReadFile(golden))), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", golden, diff)
		}
	}
}
