package container

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"evalgate/internal/fileset"
	"evalgate/internal/sandbox"
)

// An Examiner is a second container beside a Machine. It has the machine's
// files and network, and folders of its own that the machine's processes cannot reach.
type Examiner struct {
	machine *Machine
	name    string
	folders []string
	frozen  bool
}

// An Exam says how an Examiner starts.
type Exam struct {
	User    string            // "" for the image's
	Root    bool              // whether that is root
	Private map[string]string // writable folders of the host, by their path in the container
}

// Examine starts an examiner of a frozen machine, and lets the machine run again.
func (m *Machine) Examine(ctx context.Context, exam Exam) (*Examiner, error) {
	r := m.cell.runtime
	state, err := r.describe(ctx, m.main)
	if err != nil {
		return nil, err
	}
	snapshot := localImages + m.cell.newName()
	if _, err := r.call(ctx, "commit", m.main, snapshot); err != nil {
		return nil, err
	}
	m.images = append(m.images, snapshot)
	mounts, err := m.sharedFiles(ctx, state, slices.Collect(maps.Keys(exam.Private)))
	if err != nil {
		return nil, err
	}
	e := &Examiner{machine: m, folders: slices.Collect(maps.Values(exam.Private))}
	if err := share(e.folders); err != nil {
		return nil, err
	}
	m.folders = slices.Concat(m.folders, e.folders)
	for to, from := range exam.Private {
		mounts[to] = mount(from, to)
	}
	flags := slices.AppendSeq(m.joinFlags(state, exam), maps.Values(mounts))
	// Its launcher is never given a line, and so waits.
	e.name, err = m.cell.create(ctx, snapshot, sandbox.Command{Network: true}, flags...)
	if err != nil {
		return nil, err
	}
	m.containers = append(m.containers, e.name)
	// The engine follows links as it mounts, so the machine must stay frozen until it has.
	calls := [][]string{{"start", e.name}, {"unpause", m.main}}
	for _, network := range m.cutOff {
		calls = append(calls, []string{"network", "connect", network, m.main})
	}
	for _, args := range calls {
		if _, err := r.call(ctx, args...); err != nil {
			return nil, err
		}
	}
	return e, nil
}

// joinFlags put an examiner in the machine's namespaces.
//
// A process can reach another's mounts through /proc if it has the same user and
// all of its capabilities. So root is given one that the machine lacks, and any
// other user, who can hold none, stays out of the machine's list of processes.
func (m *Machine) joinFlags(state description, exam Exam) (flags []string) {
	namespaces := map[string]string{"network": "net", "ipc": "ipc"}
	if exam.Root {
		namespaces["pid"] = "pid"
		flags = append(flags, "--cap-add=LEASE")
	}
	if exam.User != "" {
		flags = append(flags, "--user="+exam.User)
	}
	if m.cell.runtime.Name == "docker" {
		for flag := range namespaces {
			flags = append(flags, fmt.Sprintf("--%s=container:%s", flag, m.main))
		}
		return flags
	}
	// podman will not join a frozen container by its name.
	for flag, file := range namespaces {
		flags = append(flags, fmt.Sprintf("--%s=ns:/proc/%d/ns/%s", flag, state.State.Pid, file))
	}
	flags = append(flags, "--hostname="+state.Config.Hostname, mount(state.StaticDir+"/shm", "/dev/shm"))
	for to, from := range map[string]string{"/etc/hosts": state.HostsPath, "/etc/resolv.conf": state.ResolvConfPath} {
		if from != "" {
			flags = append(flags, mount(from, to))
		}
	}
	return flags
}

// sharedFiles returns the mounts, by target, through which an examiner has the machine's very files and
// not a snapshot's copies: the volumes and, if something is running, all that lies beside the private folders.
func (m *Machine) sharedFiles(ctx context.Context, state description, private []string) (map[string]string, error) {
	mounts := map[string]string{}
	if m.busy {
		root := state.root()
		names, err := m.listBeside(ctx, root, private)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			mounts[name] = mount(root+name, name)
		}
	}
	for _, at := range state.Mounts {
		delete(mounts, at.Destination)
		if at.Type == "volume" && !fileset.WithinAny(at.Destination, private) {
			mounts[at.Destination] = fmt.Sprintf(`--mount=type=volume,source=%s,"target=%s"`, at.Name, csvQuote(at.Destination))
		}
	}
	return mounts, nil
}

// listEntries prints what can be mounted from the folders given, each name after a NUL. It prints
// nothing if a link leads a private folder elsewhere, since the machine could then unmount it.
const listEntries = `cd /evalgate-machine || exit
for dir; do [ ! -L ".$dir" ] || exit 0; done
for dir; do
	for name in ".${dir%/}"/* ".${dir%/}"/.[!.]*; do
		if [ ! -L "$name" ] && { [ -d "$name" ] || [ -f "$name" ] || [ -S "$name" ]; }; then printf '\000%s' "${name#.}"; fi
	done
done`

// plainPath matches a path that an engine cannot take for another.
var plainPath = regexp.MustCompile(`^[\pL\pN/_.+@-]+( [\pL\pN/_.+@-]+)*$`)

// listBeside returns the paths that cover a frozen machine's files, less links, the private folders
// and what the engine supplies. The image's own shell looks, since the machine's may have been replaced.
func (m *Machine) listBeside(ctx context.Context, root string, private []string) ([]string, error) {
	around := map[string]bool{}
	for _, dir := range private {
		for ; !around[dir]; dir = path.Dir(dir) {
			around[dir] = true
		}
	}
	var listed strings.Builder
	argv := append([]string{"/bin/sh", "-c", listEntries, "sh"}, slices.Sorted(maps.Keys(around))...)
	c, command := m.cell, sandbox.Command{Argv: argv, Timeout: time.Minute, Stdout: &listed}
	name, err := c.create(ctx, c.Image, command, "--user=0:0", mount(root, "/evalgate-machine")+",readonly")
	if err != nil {
		return nil, ctx.Err() // an engine that cannot mount root leaves the examiner with the snapshot
	}
	exit, err := c.attach(ctx, name, command)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("list the container's files: exit status %d", exit.Code)
	}
	apart := append([]string{"/dev", "/proc", "/sys"}, private...)
	names := slices.DeleteFunc(strings.Split(listed.String(), "\x00")[1:], func(name string) bool {
		return around[name] || fileset.WithinAny(name, apart) || !plainPath.MatchString(name)
	})
	return names, errors.Join(err, c.runtime.removeContainer(ctx, name))
}

// Run runs a command and then freezes the examiner, so that its folders can be
// read in peace. After a time-out or a full disk, it cannot be used again.
func (e *Examiner) Run(ctx context.Context, command sandbox.Command) (sandbox.Exit, error) {
	m := e.machine
	if e.frozen {
		if _, err := m.cell.runtime.call(ctx, "unpause", e.name); err != nil {
			return sandbox.Exit{}, err
		}
		e.frozen = false
	}
	command.Write = e.folders
	p := process{container: e.name, client: execIn(e.name, Step{Command: command}, launch(command))}
	exit, err := m.cell.follow(ctx, p, command)
	if err != nil || exit.TimedOut || exit.DiskFull {
		return exit, err
	}
	exit.DiskFull, err = m.freeze(ctx, e.name, e.folders)
	e.frozen = err == nil
	return exit, err
}
