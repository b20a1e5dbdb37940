package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"evalgate/internal/sandbox"
	"evalgate/internal/scratch"
)

// A Machine runs commands in a writable image. Each finds the files that the
// one before left, and none of its processes, variables or mounted folders.
type Machine struct {
	cell      *cell
	storage   int64
	last      string   // the container of the latest command
	snapshots []string // the images made from earlier ones
}

// A Step is a command for a Machine. With no Dir it runs where the image says.
type Step struct {
	sandbox.Command
	User   string            // "" for the image's
	Mounts map[string]string // writable folders of the host, by their path in the container
}

// Boot returns a machine whose files may grow by storage bytes in one command.
func (c Sandbox) Boot(dir string, storage int64) (*Machine, error) {
	cell, err := c.open(dir)
	return &Machine{cell: cell, storage: storage}, err
}

// Run is as for a Cell.
func (m *Machine) Run(ctx context.Context, s Step) (sandbox.Exit, error) {
	var flags []string
	if s.User != "" {
		flags = append(flags, "--user="+s.User)
	}
	for to, from := range s.Mounts {
		flags = append(flags, mount(from, to))
	}
	folders := slices.AppendSeq(slices.Clone(s.Write), maps.Values(s.Mounts))
	if err := errors.Join(share(folders), m.advance(ctx, s.Command, flags...)); err != nil {
		return sandbox.Exit{}, err
	}
	s.Write = folders
	exit, err := m.cell.attach(ctx, m.last, s.Command)
	if err = errors.Join(err, m.reclaim(ctx, folders)); err != nil {
		return exit, err
	}
	out, err := m.cell.runtime.call(ctx, "container", "inspect", "--size", "--format", "{{.State.Running}} {{.SizeRw}}", m.last)
	if err != nil {
		return exit, err
	}
	running, size, _ := strings.Cut(strings.TrimSpace(string(out)), " ")
	written, err := strconv.ParseInt(size, 10, 64)
	if running != "false" {
		err = errors.New("the container engine's client ended before its container")
	}
	exit.DiskFull = exit.DiskFull || written > m.storage || scratch.HoldMore(folders, m.cell.diskBytes)
	return exit, err
}

// advance replaces the last container with one for command, which starts from its files.
func (m *Machine) advance(ctx context.Context, command sandbox.Command, flags ...string) error {
	image, r := m.cell.Image, m.cell.runtime
	if m.last != "" {
		image = localImages + m.cell.newName()
		if _, err := r.call(ctx, "commit", m.last, image); err != nil {
			return err
		}
		m.snapshots = append(m.snapshots, image)
		if err := r.removeContainer(ctx, m.last); err != nil {
			return err
		}
		m.last = ""
	}
	name, err := m.cell.create(ctx, image, command, flags...)
	if err == nil {
		m.last = name
	}
	return err
}

// share opens folders to whichever user the image runs as. The folder that
// holds them keeps the host's other users out.
func share(folders []string) (err error) {
	for _, folder := range folders {
		err = errors.Join(err, filepath.WalkDir(folder, func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Type()&fs.ModeSymlink != 0 {
				return err
			}
			info, err := entry.Info()
			if err != nil {
				return err
			}
			if info.Mode()&0o100 != 0 {
				return os.Chmod(name, 0o777)
			}
			return os.Chmod(name, 0o666)
		}))
	}
	return err
}

// reclaim makes what the image's user wrote in folders this user's, to read and remove.
func (m *Machine) reclaim(ctx context.Context, folders []string) error {
	if os.Geteuid() == 0 || len(folders) == 0 {
		return nil
	}
	c, ctx := m.cell, context.WithoutCancel(ctx)
	chown := append([]string{"chown", "-hR", c.user()}, folders...)
	command := sandbox.Command{Argv: chown, Write: folders, Timeout: time.Minute}
	name, err := c.create(ctx, c.Image, command, "--user=0:0")
	if err != nil {
		return err
	}
	exit, err := c.attach(ctx, name, command)
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("chown exited with status %d in the image", exit.Code)
	}
	return errors.Join(err, c.runtime.removeContainer(ctx, name))
}

// Export gives read a tar archive of one of the machine's folders.
func (m *Machine) Export(ctx context.Context, dir string, read func(io.Reader) error) error {
	if m.last == "" {
		if err := m.advance(ctx, sandbox.Command{}); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	client := m.cell.runtime.command(ctx, "cp", m.last+":"+dir, "-")
	archive, err := client.StdoutPipe()
	if err == nil {
		err = client.Start()
	}
	if err != nil {
		return err
	}
	if err = read(archive); err == nil {
		_, err = io.Copy(io.Discard, archive)
	}
	_ = archive.Close() // which ends a client that has more to write
	return errors.Join(err, client.Wait())
}

// Close removes the machine's container and snapshots.
func (m *Machine) Close() (err error) {
	if m.last != "" {
		err = m.cell.runtime.removeContainer(context.Background(), m.last)
	}
	for _, image := range slices.Backward(m.snapshots) {
		err = errors.Join(err, m.cell.runtime.removeImage(context.Background(), image))
	}
	return errors.Join(err, m.cell.Close())
}
