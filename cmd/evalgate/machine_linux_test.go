package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"evalgate/internal/slowtest"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// The agent runs flags/quirk first, which is no part of its digest.
const machineSuite = `suite: "machine"
retries: 1
retry_delay: "1ms"
read: ["flags"]
candidates: mine: run: ". $EVALGATE_ROOT/flags/quirk; echo | cat >done"
tasks: [string]: {goal: "Finish.", verifiers: [{kind: "file_exists", path: "done"}]}
tasks: {a: {}, b: {}}
`

func machineProject(t *testing.T) project {
	t.Parallel()
	p := newProject(t)
	p.put(schema.SuiteFile, machineSuite)
	p.put("flags/quirk", "")
	return p
}

func (p project) put(name, content string) {
	name = filepath.Join(p.root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(content), 0o644)); err != nil {
		p.t.Fatal(err)
	}
}

// withBaseline records one, and forgets its run.
func (p project) withBaseline() project {
	p.succeed("baseline", "update")
	if err := os.RemoveAll(filepath.Join(p.root, ".evalgate")); err != nil {
		p.t.Fatal(err)
	}
	return p
}

func (p project) shell(script string) *exec.Cmd {
	cmd := p.command()
	cmd.Path, cmd.Args = "/bin/sh", []string{"sh", "-c", script}
	return cmd
}

// expect runs a command, checks how it ends, and returns what it printed.
func (p project) expect(cmd *exec.Cmd, code int, words string) string {
	p.t.Helper()
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code || !bytes.Contains(out, []byte(words)) {
		p.t.Errorf("%q: %v\n%s\nwant exit status %d and %q", cmd.Args, err, out, code, words)
	}
	return string(out)
}

// mounting returns a script that runs after mounts which only it sees.
func (p project) mounting(mounts, script string) *exec.Cmd {
	private := func(script string) *exec.Cmd {
		cmd := p.shell(script)
		cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
		if os.Geteuid() != 0 {
			cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
			cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
			cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
		}
		return cmd
	}
	if out, err := private(mounts).CombinedOutput(); err != nil {
		p.t.Skipf("this machine allows no private mounts: %v: %s", err, out)
	}
	return private(mounts + "; " + script)
}

const smallDisk = `mount -t tmpfs -o size=2m,nr_inodes=100 small "$TMPDIR"`

// outcomes counts the journal's failures, and its errors of each kind.
func (p project) outcomes() (failed, declared, machines int) {
	for line := range bytes.Lines(p.journal()) {
		var r trial.Record
		if err := json.Unmarshal(line, &r); err != nil {
			p.t.Fatal(err)
		}
		switch {
		case r.Sample.Declared:
			declared++
		case r.Sample.Error:
			machines++
		case !r.Sample.Passed:
			failed++
		}
	}
	return failed, declared, machines
}

func TestFullDiskIsNoRegression(t *testing.T) {
	slowtest.Mark(t)
	for name, quirk := range map[string]string{
		"bytes":      `head -c 3000000 /dev/zero >$HOME/big 2>/dev/null || exit 1`,
		"inodes":     `for i in $(seq 200); do true >$i || exit 1; done 2>/dev/null`,
		"cleaned up": `head -c 3000000 /dev/zero >big || { rm big; exit 1; }`,
	} {
		t.Run(name, func(t *testing.T) {
			p := machineProject(t).withBaseline()
			p.put("flags/quirk", quirk)
			p.expect(p.mounting(smallDisk, "evalgate gate --jobs 1"), 5, "is full")
		})
	}
}

func TestFillingTheDiskHidesNoFailure(t *testing.T) {
	slowtest.Mark(t)
	p := machineProject(t).withBaseline()
	p.put("flags/quirk", `[ $((EVALGATE_TRIAL % 5)) = 2 ] || { cat /dev/zero >big; exit 1; }`)
	p.put(schema.SuiteFile, strings.Replace(machineSuite, "retries: 1", "retries: 5", 1))
	p.expect(p.mounting(smallDisk, "evalgate gate --jobs 2"), 5, "if declared errors")
}

func TestFailureOnASmallDiskIsStillARegression(t *testing.T) {
	p := machineProject(t).withBaseline()
	p.put("flags/quirk", "exit 1")
	p.expect(p.mounting(smallDisk, "evalgate gate --jobs 2"), 1, "REGRESSION")
}

func TestDiskThatAnotherProgramFillsIsTheMachinesError(t *testing.T) {
	p := machineProject(t).withBaseline()
	p.put("flags/quirk", `touch started; until [ -e $EVALGATE_ROOT/flags/full ]; do sleep 0.01; done`)
	const fill = `until [ -e "$TMPDIR"/*/*/*/started ]; do sleep 0.01; done; cat /dev/zero >"$TMPDIR/f"; touch flags/full`
	p.expect(p.mounting(smallDisk, "("+fill+") & evalgate gate --jobs 1"), 5, "is full")
	if failed, declared, machines := p.outcomes(); failed+declared > 0 || machines == 0 {
		t.Errorf("%d failures, %d declared errors and %d others; want only the last", failed, declared, machines)
	}
}

func TestDiskFullAtTheStartGetsItsOwnAdvice(t *testing.T) {
	p := machineProject(t)
	out := p.expect(p.mounting(smallDisk, `cat /dev/zero >"$TMPDIR/f"; evalgate run`), 2, "set TMPDIR")
	if strings.Contains(out, "sandbox") {
		t.Errorf("the advice blames the sandbox:\n%s", out)
	}
}

func TestReadOnlyCheckoutIsRefusedBeforeAnyTrial(t *testing.T) {
	p := machineProject(t)
	const readOnly = `mount --bind . . && cd "$PWD" && mount -o remount,ro,bind .`
	out := p.expect(p.mounting(readOnly, "evalgate baseline update"), 2, "no baseline can be written")
	if strings.Contains(out, "trials:") {
		t.Errorf("trials were run:\n%s", out)
	}
	p.expect(p.mounting(readOnly, "evalgate baseline update --dry-run"), 0, "trials:")
}

func TestProcessLimitThatANeighbourUsesUpFailsNoTrial(t *testing.T) {
	slowtest.Mark(t)
	if os.Geteuid() != 0 {
		t.Skip("it takes root to become a user with no other processes")
	}
	p := machineProject(t).withBaseline()
	p.put("flags/quirk", `if [ $EVALGATE_TASK_ID$EVALGATE_TRIAL = a0 ]; then
	(while :; do sleep 9 & done) 2>/dev/null
	i=0; while [ $i -lt 300000 ]; do i=$((i + 1)); done
	(while :; do sleep 9 & done) 2>/dev/null # takes what the neighbour has freed
fi
sleep 0.2 && echo | cat | cat | cat | cat | cat | cat | cat | cat | cat | cat || exit`)
	user := 1<<20 + os.Getpid()
	const setUp = `cp "$(command -v evalgate)" . && chmod 755 .. && chown -R %d . "$TMPDIR"`
	p.expect(p.shell(fmt.Sprintf(setUp, user)), 0, "")
	cmd := p.shell("exec prlimit --nproc=200 ./evalgate gate --jobs 2")
	cmd.Env = append(cmd.Env, "GOMAXPROCS=2", "HOME="+p.root)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: uint32(user), Gid: uint32(user)}}
	out, _ := cmd.CombinedOutput()
	failed, declared, machines := p.outcomes()
	if code := cmd.ProcessState.ExitCode(); code != 0 && code != 5 || failed > 0 || declared+machines == 0 {
		t.Errorf("exit status %d, %d failures and %d errors; want errors alone\n%s", code, failed, declared+machines, out)
	}
}

// startHeld starts a command, and returns once two trials wait for flags/go.
func (p project) startHeld(cmd *exec.Cmd, then string) {
	p.put("flags/quirk", `touch started; until [ -e $EVALGATE_ROOT/flags/go ]; do sleep 0.05 || exit; done; `+then)
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if started, _ := filepath.Glob(p.temp + "/*/*/*/started"); len(started) == 2 {
			return
		}
	}
	p.t.Fatalf("no trials started: %v", cmd.Process.Kill())
}

// signalTree signals a process and all under it, the children first.
func signalTree(pid int, signal syscall.Signal) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(child); err == nil {
				signalTree(pid, signal)
			}
		}
	}
	_ = syscall.Kill(pid, signal) // it may have ended
}

func TestSignalToEveryProcessFailsNoTrial(t *testing.T) {
	slowtest.Mark(t)
	p := machineProject(t).withBaseline()
	cmd := p.command("gate", "--jobs", "2")
	p.startHeld(cmd, "")
	time.Sleep(time.Second) // as real trials take a while
	signalTree(cmd.Process.Pid, syscall.SIGTERM)
	err := cmd.Wait()
	if journal := p.journal(); cmd.ProcessState.ExitCode() != 5 || len(journal) > 0 {
		t.Errorf("%v, with the journal %s; want exit status 5 and no trial", err, journal)
	}
	p.put("flags/go", "")
	p.succeed("gate", "--resume")
}

func TestIgnoredHangUpStaysIgnored(t *testing.T) {
	p := machineProject(t)
	cmd := p.shell(`trap "" HUP; exec evalgate run --jobs 2`)
	p.startHeld(cmd, "kill -s HUP $$")
	signalTree(cmd.Process.Pid, syscall.SIGHUP)
	p.put("flags/go", "")
	err := cmd.Wait()
	if failed, declared, machines := p.outcomes(); err != nil || failed+declared+machines > 0 {
		t.Errorf("%v, with the journal\n%s\nwant only passes", err, p.journal())
	}
}

func TestDeepTreeHarmsNoOtherTrial(t *testing.T) {
	slowtest.Mark(t)
	p := machineProject(t)
	p.put("flags/quirk", `[ $EVALGATE_TRIAL != 0 ] || for dir in . $HOME; do
	(cd $dir; mkdir -p $(yes d/ | head -n 500 | tr -d '\n'))
done`)
	p.expect(p.shell("ulimit -n 128; evalgate run --jobs 2"), 0, "")
	if failed, declared, machines := p.outcomes(); failed != 2 || declared+machines > 0 {
		t.Errorf("%d failures and %d errors; want the 2 deep trials to fail", failed, declared+machines)
	}
	if left, _ := os.ReadDir(p.temp); len(left) > 0 {
		t.Errorf("TMPDIR still holds %v", left)
	}
}
