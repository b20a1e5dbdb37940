package container

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"evalgate/internal/sandbox"
	"evalgate/internal/scratch"
)

// A Machine is a writable container in which what one command starts lives
// on. Commands Run in it until it is frozen; from then on an Examiner looks at it.
type Machine struct {
	cell    *cell
	storage int64
	main    string   // its container
	folders []string // the host's, which it or its examiner can write
	cutOff  []string // the networks that it gets back when it is examined
	busy    bool     // whether something may have been running when it was frozen

	containers, images []string // to remove
}

// A Setup says how a Machine starts.
type Setup struct {
	Entrypoint []string // the image's
	Env        []string // which the engine stores
	Write      []string // folders of the host, at the paths that they have outside
	Own        bool     // whether it may read Policy.Own
	Network    bool
	Withhold   bool // the network, until it is examined
}

// A Step is a command for a Machine, whose Setup takes the place of Write, Own and Network.
type Step struct {
	sandbox.Command
	User string // "" for the image's
}

// Boot returns a machine, not yet started, whose files may grow by storage bytes.
func (c Sandbox) Boot(dir string, storage int64) (*Machine, error) {
	cell, err := c.open(dir)
	return &Machine{cell: cell, storage: storage}, err
}

// Start starts the machine as Harbor does: its entrypoint is handed a command that waits for ever.
func (m *Machine) Start(ctx context.Context, s Setup) error {
	r := m.cell.runtime
	var flags []string
	for _, variable := range s.Env {
		flags = append(flags, "--env="+variable)
	}
	if r.Name == "docker" {
		flags = append(flags, "--ipc=shareable")
	}
	withhold := s.Network && s.Withhold
	if withhold {
		flags = append(flags, "--network=bridge") // the default of rootless podman cannot be unplugged
	}
	if err := share(s.Write); err != nil {
		return err
	}
	first := slices.Concat(s.Entrypoint, []string{"sh", "-c", "exec sleep infinity"})
	access := sandbox.Command{Write: s.Write, Own: s.Own, Network: s.Network}
	name, err := m.cell.createWith(ctx, m.cell.Image, first, access, flags...)
	if err != nil {
		return err
	}
	m.main, m.folders = name, s.Write
	m.busy = len(s.Entrypoint) > 0 // the first process may be a server itself
	m.containers = append(m.containers, name)
	if _, err := r.call(ctx, "start", name); err != nil || !withhold {
		return err
	}
	state, err := r.describe(ctx, name)
	if err != nil {
		return err
	}
	for network, link := range state.NetworkSettings.Networks {
		if link.IPAddress+link.GlobalIPv6Address == "" { // a daemon that has no bridge
			continue
		}
		if _, err := r.call(ctx, "network", "disconnect", network, name); err != nil {
			return err
		}
		m.cutOff = append(m.cutOff, network)
	}
	return nil
}

// stopForeground ends the command that the engine was asked to run, whose launcher has no
// parent in the container, and its descendants. It spares what a shell started with &, and all
// below that: such a process reads /dev/null, or ignores both SIGINT and SIGQUIT.
const stopForeground = `
about() { read -r line <"$1/stat" && set -- ${line##*) } && parent=$2 ignored=${31}; }
listed() { case " $doomed " in *" $1 "*) ;; *) return 1 ;; esac; }
background() { [ $((ignored & 6)) = 6 ] || [ "$1/fd/0" -ef /dev/null ]; }
descend() {
	before=$doomed
	for pid in [0-9]*; do
		! listed "$pid" && about "$pid" && listed "$parent" || continue
		if [ "$parent" = "$launcher" ] || ! background "$pid"; then doomed="$doomed $pid"; fi
	done
	[ "$doomed" = "$before" ] || descend
}
cd /proc || exit
for pid in [0-9]*; do
	about "$pid" && [ "$parent" = 0 ] && [ "$pid" != 1 ] && [ "$pid" != $$ ] && launcher=$pid
done
doomed=$launcher
descend; kill -s TERM $doomed; sleep 1
descend; kill -s KILL $doomed`

// Run returns once a command has ended. What it started in the background lives on, after a time-out too.
func (m *Machine) Run(ctx context.Context, s Step) (sandbox.Exit, error) {
	s.Write = m.folders
	p := process{container: m.main, client: execIn(m.main, s, launch(s.Command))}
	p.stop = execIn(m.main, Step{User: s.User}, []string{"/bin/sh", "-c", stopForeground})
	return m.cell.follow(ctx, p, s.Command)
}

// execIn returns the engine's arguments that run argv as a step's user, in its folder.
func execIn(container string, s Step, argv []string) []string {
	client := []string{"exec", "--interactive"}
	if s.User != "" {
		client = append(client, "--user="+s.User)
	}
	if s.Dir != "" {
		client = append(client, "--workdir="+s.Dir)
	}
	return slices.Concat(client, []string{container}, argv)
}

// Ask runs a short script, which must succeed, and returns what it printed.
func (m *Machine) Ask(ctx context.Context, user, script string, args ...string) (string, error) {
	var stdout, stderr head
	argv := append([]string{"/bin/sh", "-c", script, "sh"}, args...)
	command := sandbox.Command{Argv: argv, Timeout: time.Minute, Stdout: &stdout, Stderr: &stderr}
	exit, err := m.Run(ctx, Step{command, user})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("exit status %d: %s", exit.Code, strings.TrimSpace(stderr.kept.String()))
	}
	return strings.TrimSpace(stdout.kept.String()), err
}

// Freeze suspends every process, after a moment in which a server that has
// just been started can come up. It reports whether the machine wrote too much.
func (m *Machine) Freeze(ctx context.Context) (full bool, err error) {
	// The first process, the launcher and this shell are always there. A false answer only costs those left behind.
	answer, _ := m.Ask(ctx, "", `set -- /proc/[0-9]*; [ $# -gt 3 ] && sleep 1 || echo idle`)
	m.busy = m.busy || answer != "idle"
	return m.freeze(ctx, m.main, m.folders)
}

func (m *Machine) freeze(ctx context.Context, name string, folders []string) (full bool, err error) {
	if _, err := m.cell.runtime.call(ctx, "pause", name); err != nil {
		return false, fmt.Errorf("the container did not last: %w", err)
	}
	if err := m.reclaim(ctx, folders); err != nil {
		return false, err
	}
	state, err := m.cell.runtime.describe(ctx, name, "--size")
	return state.SizeRw > m.storage || scratch.HoldMore(folders, m.cell.diskBytes), err
}

// A description is what the engine says of a container.
type description struct {
	ID, Driver string

	SizeRw int64
	State  struct{ Pid int }
	Config struct{ Hostname string }
	Mounts []struct{ Type, Name, Destination string }

	GraphDriver     struct{ Data struct{ MergedDir string } }
	NetworkSettings struct {
		Networks map[string]struct{ IPAddress, GlobalIPv6Address string }
	}
	HostsPath, ResolvConfPath, StaticDir string
}

// root returns the folder in which the engine has a running container's files. Docker does not
// say where containerd's store does: that is beside the folder which has each container's hosts file.
func (d description) root() string {
	return cmp.Or(d.GraphDriver.Data.MergedDir, path.Join(d.HostsPath, "../../../rootfs", d.Driver, d.ID))
}

func (r *Runtime) describe(ctx context.Context, name string, flags ...string) (description, error) {
	out, err := r.call(ctx, slices.Concat([]string{"container", "inspect"}, flags, []string{name})...)
	if err != nil {
		return description{}, err
	}
	var found [1]description
	err = json.Unmarshal(out, &found)
	return found[0], err
}

// Close removes the machine's containers and snapshots.
func (m *Machine) Close() (err error) {
	for _, name := range slices.Backward(m.containers) {
		err = errors.Join(err, m.cell.runtime.removeContainer(context.Background(), name))
	}
	err = errors.Join(err, m.reclaim(context.Background(), m.folders))
	for _, image := range m.images {
		err = errors.Join(err, m.cell.runtime.removeImage(context.Background(), image))
	}
	return errors.Join(err, m.cell.Close())
}
