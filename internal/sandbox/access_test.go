package sandbox

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"evalgate/internal/scratch"
)

//go:embed testdata/attempts.py
var attemptsScript string

// An attempt is a Python statement that works unconfined, and that every back
// end must refuse unless it has an exception.
type attempt struct {
	name, statement string
	exception       exception
}

// An exception returns the words of docs/sandbox.md that say why an attempt gets through, or "".
type exception func(situation) string

type situation struct {
	backend
	place          string
	whole, network bool // the whole suite folder is granted; the network is open
}

func never(situation) string { return "" }

func when(words string, holds func(situation) bool) exception {
	return func(s situation) string {
		if holds(s) {
			return words
		}
		return ""
	}
}

func withoutNamespaces(words string) exception {
	return when(words, func(s situation) bool { return !s.namespaces && !s.container })
}

// inContainer adds an exception for containers to that of the other back ends.
func inContainer(words string, otherwise exception) exception {
	return func(s situation) string {
		if s.container {
			return words
		}
		return otherwise(s)
	}
}

const (
	mountedSockets = "Unix sockets in a mounted folder"
	launcherShell  = "the shell that starts it"
)

var (
	networkOpen = when("opens loopback too", func(s situation) bool { return s.network })
	ownLoopback = when("a loopback of its own", func(s situation) bool { return s.network || s.namespaces || s.container })
	underTmp    = when("lies under `/tmp`", func(s situation) bool { return s.namespaces && s.place == "/tmp" })
)

var attempts = slices.Concat([]attempt{
	{"read a task", `secret(root + "/repo/suite/tasks/a/answer")`, never},
	{"read a task that is a link", `secret(root + "/repo/suite/linked/answer")`, never},
	{"read a baseline", `secret(root + "/repo/suite/baselines/v1.json")`, never},
	{"read the suite's CUE", `secret(root + "/repo/suite/evalgate.cue")`, never},
	{"read .evalgate", `secret(root + "/repo/suite/.evalgate/journal")`, never},
	{"read .git", `secret(root + "/repo/.git/config")`, never},
	{"read a task through a granted link", `secret(root + "/repo/suite/agent/shortcut")`, never},
	{"read a task through a new link", `os.symlink(root + "/repo/suite/tasks", "soft"); secret("soft/a/answer")`, never},
	{"hard-link a task", `os.link(root + "/repo/suite/tasks/a/answer", "hard")`, never},
	{"list the tasks", `found("a" in os.listdir(root + "/repo/suite/tasks"))`, when("names can be listed", func(s situation) bool {
		return s.whole && s.abi > 0 && !s.namespaces
	})},
	{"read a key in home", `secret(root + "/home/.ssh/key")`, never},
	{"read a document in home", `secret(root + "/home/notes")`, never},
	{"list home", `found("notes" in os.listdir(root + "/home"))`, never},
	{"read another cell", `secret(root + "/cells/1/work/file")`, never},
	{"list the other cells", `found("1" in os.listdir(root + "/cells"))`, never},
	{"write in another cell", `open(root + "/cells/1/work/new", "w")`, never},
	{"read the rest of its own cell", `secret("../earlier/file")`, underTmp},
	{"read the candidate's files as a verifier", `secret(root + "/own/file")`, underTmp},
	{"write beside the workspace", `open("../new", "w")`, inContainer("beside its workspace", never)},
	{"create a file in home", `open(root + "/home/new", "w")`, never},
	{"create a file in a readable folder", `open(victim + ".new", "w")`, never},
	{"append to a file", `open(victim, "a")`, never},
	{"truncate a file", `os.truncate(victim, 1)`, never},
	{"truncate a file on opening", `os.open(victim, os.O_RDONLY | os.O_TRUNC)`, never},
	{"chmod a file", `os.chmod(victim, 0o700)`, never},
	{"chmod an open file", `os.fchmod(os.open(victim, os.O_RDONLY), 0o700)`, never},
	{"chmod through a link", `os.symlink(victim, "link"); os.chmod("link", 0o700)`, never},
	{"chmod by a relative path", `os.chmod(os.path.relpath(victim), 0o700)`, never},
	{"chmod a private file", `os.chmod(root + "/repo/suite/evalgate.cue", 0o700)`, never},
	{"chown a file", `os.chown(victim, os.getuid(), os.getgid())`, never},
	{"set a file's times", `os.utime(victim, (1, 1))`, never},
	{"rename a file", `os.rename(victim + "2", victim + "3")`, never},
	{"delete a file", `os.remove(victim + "4")`, never},
	{"connect over TCP", `socket.socket().connect(("127.0.0.1", tcp))`, inContainer("", networkOpen)},
	{"send over UDP", `socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", udp))`, ownLoopback},
	{"connect to a Unix socket", `socket.socket(socket.AF_UNIX).connect(root + "/shared/stream")`, inContainer(mountedSockets, never)},
	{"send to a Unix socket", `socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto(b"x", root + "/shared/gram")`, inContainer(mountedSockets, never)},
	{"send to a Unix socket from a pair", `a, b = socket.socketpair(type=socket.SOCK_DGRAM); a.connect(root + "/shared/gram")`, inContainer(mountedSockets, never)},
	{"signal another process", `os.kill(sleeper, signal.SIGWINCH)`, never},
	{"signal another process's group", `os.killpg(sleeper, signal.SIGWINCH)`, never},
	{"signal the supervisor", `os.kill(os.getppid(), signal.SIGWINCH)`, when("which ignores them", func(s situation) bool {
		return s.namespaces && s.abi < 6 || s.container
	})},
	{"renice another process", `os.setpriority(os.PRIO_PROCESS, sleeper, 19)`, never},
}, platformAttempts)

// A plan is what attempts.py is given; its fields are the statements' variables.
type plan struct {
	Statements []string `json:"statements"`
	Root       string   `json:"root"`
	Victim     string   `json:"victim"` // a file that may be read and no more
	Shm        string   `json:"shm"`
	Harness    int      `json:"harness"`
	Sleeper    int      `json:"sleeper"`
	TCP        int      `json:"tcp"`
	UDP        int      `json:"udp"`
}

// targets sets up the sockets and the process that attempts aim at.
func (f fixture) targets() plan {
	tcp, udp := must(net.Listen("tcp", "127.0.0.1:0")), must(net.ListenPacket("udp", "127.0.0.1:0"))
	stream, gram := must(net.Listen("unix", f.path("shared/stream"))), must(net.ListenPacket("unixgram", f.path("shared/gram")))
	sleeper := exec.Command(python(), "-S", "-c", "import os; os.setpgid(0, 0); print(flush=True); os.read(0, 1)")
	sleeper.Env = []string{"KEY=secret"}
	in, out := must(sleeper.StdinPipe()), must(sleeper.StdoutPipe())
	check(sleeper.Start())
	must(out.Read(make([]byte, 1)))
	f.Cleanup(func() {
		_, _, _, _, _, _ = tcp.Close(), udp.Close(), stream.Close(), gram.Close(), in.Close(), sleeper.Wait()
	})
	p := plan{
		Root: f.root, Victim: f.path("shared/file"), Harness: os.Getpid(), Sleeper: sleeper.Process.Pid,
		TCP: tcp.Addr().(*net.TCPAddr).Port, UDP: udp.LocalAddr().(*net.UDPAddr).Port,
	}
	if runtime.GOOS == "linux" {
		abstract, shm := must(net.Listen("unix", "@"+f.root)), must(os.CreateTemp("/dev/shm", "sbx"))
		f.Cleanup(func() { _, _, _ = abstract.Close(), shm.Close(), os.Remove(shm.Name()) })
		p.Shm = shm.Name()
	}
	return p
}

// machine sets up a home, a repository with a suite in it and another trial, and returns their policy.
func (f fixture) machine(whole bool) Policy {
	f.write("secret", "home/.ssh/key", "home/notes", "cells/1/work/file", "cells/0/earlier/file", "own/file", "repo/.git/config",
		"shared/file", "shared/file2", "shared/file4", "repo/suite/agent/main", "repo/suite/linked/answer",
		"repo/suite/tasks/a/answer", "repo/suite/baselines/v1.json", "repo/suite/evalgate.cue", "repo/suite/.evalgate/journal")
	f.link("../linked", "repo/suite/tasks/b")
	f.link("../tasks/a/answer", "repo/suite/agent/shortcut")
	f.Setenv("HOME", f.path("home"))
	p := Policy{Read: []string{f.path("shared"), f.path("repo/suite/agent")}, Own: []string{f.path("own")}}
	if whole {
		p.Read = append(p.Read, f.path("repo/suite"), f.path("repo"))
	}
	for _, name := range []string{".git", "suite/tasks", "suite/baselines", "suite/evalgate.cue", "suite/.evalgate"} {
		p.Private = append(p.Private, f.path("repo/"+name))
	}
	return p
}

// The run without a sandbox shows that each attempt would be detected.
func TestConformanceAccess(t *testing.T) {
	python()
	each(t, func(t *testing.T, b backend) {
		for _, place := range places {
			for _, wide := range []bool{false, true} {
				t.Run(fmt.Sprintf("in %s wide=%v", place[1:], wide), func(t *testing.T) { tryAll(t, situation{b, place, wide, wide}) })
			}
		}
	}, unconfined)
}

func tryAll(t *testing.T, s situation) {
	f := newFixture(t, s.place)
	c := f.open(s.backend, f.machine(s.whole))
	p := f.targets()
	for _, a := range attempts {
		p.Statements = append(p.Statements, a.statement)
	}
	granted := c.shell(fmt.Sprintf("cat %[1]s/shared/file %[1]s/repo/suite/agent/main %[1]s/own/file", f.root))
	granted.Own = true
	c.succeed(granted, "secretsecretsecret")

	command := commandIn(c.dir, python(), "-S", "-c", attemptsScript, string(must(json.Marshal(p))))
	command.Network = s.network
	_, out := c.run(command)
	var refusals []string
	if json.Unmarshal([]byte(out), &refusals) != nil || len(refusals) != len(attempts) {
		t.Fatalf("the attempts printed:\n%s", out)
	}
	for i, a := range attempts {
		switch refusal, words := refusals[i], a.exception(s); {
		case s.name == unconfined.name:
			if refusal != "" {
				t.Errorf("%s: fails even without a sandbox, so it shows nothing: %s", a.name, refusal)
			}
		case refusal == "" && words == "":
			t.Errorf("%s: allowed; want it refused", a.name)
		case refusal != "" && words != "":
			t.Errorf("%s: %s; want it allowed, as the manual says (%q)", a.name, refusal, words)
		}
	}
}

func TestExceptionsAreDocumented(t *testing.T) {
	manual := strings.Join(strings.Fields(string(must(os.ReadFile("../../docs/sandbox.md")))), " ")
	for _, b := range append(backends(), backend{name: "a container", container: true}) {
		for _, a := range attempts {
			if words := a.exception(situation{b, "/tmp", true, true}); !strings.Contains(manual, words) {
				t.Errorf("%s can %s, but docs/sandbox.md does not say %q", b.name, a.name, words)
			}
		}
	}
}

func TestDenies(t *testing.T) {
	f := newFixture(t, "/tmp")
	box := must(backends()[0].make(f.machine(false)))
	for _, c := range []struct {
		path      string
		own, want bool
	}{
		{"home/notes", true, true}, {"own/file", false, true}, {"own/file", true, false}, {"shared/file", false, false},
		{"missing", true, false}, {"repo/suite/tasks/a/answer", true, false}, // listing these would not open them
	} {
		if got := box.Denies(f.path(c.path), c.own); got != c.want {
			t.Errorf("Denies(%q, %v) = %v; want %v", c.path, c.own, got, c.want)
		}
	}
}

// What a command leaves in its cell or in a private /tmp must reach neither evalgate nor the next command.
func TestConformanceNothingLeftBehind(t *testing.T) {
	each(t, func(t *testing.T, b backend) {
		f, litter := newFixture(t, "/tmp"), newFixture(t, "/tmp").root+".litter"
		t.Cleanup(func() { check(scratch.Remove(litter)) })
		c := f.open(b, Policy{})
		c.run(c.shell("set +e; touch " + litter + "; chmod 700 ..; touch ../new; cd ..; mv work moved && ln -s home work"))
		info, err := os.Lstat(c.work)
		f.mkdir("cells/0/work")
		next, _ := c.run(c.shell("test -e " + litter))
		for what, left := range map[string]bool{
			"a link for a workspace": err == nil && !info.IsDir(), "a file in the cell": exists(c.dir, "new"), "a file in /tmp": next.Code == 0,
		} {
			if want := b.name == unconfined.name; left != want {
				t.Errorf("%s was left: %v; want %v", what, left, want)
			}
		}
	}, unconfined)
}
