package container

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"evalgate/internal/fileset"
	"evalgate/internal/sandbox"
)

// Upload lays files, as root's, over a folder that the machine has.
func (m *Machine) Upload(ctx context.Context, dir string, files fileset.Set) error {
	if len(files) == 0 {
		return nil
	}
	var archive bytes.Buffer
	if err := writeArchive(&archive, files); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	client := m.cell.runtime.command(ctx, "cp", "--archive=false", "-", m.main+":"+dir)
	client.Stdin = &archive
	out, err := client.CombinedOutput()
	if err != nil {
		return fmt.Errorf("copy files to %s: %w: %s", dir, err, bytes.TrimSpace(out))
	}
	return nil
}

func writeArchive(to io.Writer, files fileset.Set) error {
	w := tar.NewWriter(to)
	for _, name := range files.Paths() {
		f := files[name]
		header := &tar.Header{Name: name, Mode: 0o644, Size: int64(f.Data.Len()), ModTime: time.Now().Truncate(time.Second)}
		if f.Exec {
			header.Mode = 0o755
		}
		if f.Link != "" {
			header.Typeflag, header.Linkname = tar.TypeSymlink, f.Link
		}
		if err := w.WriteHeader(header); err != nil {
			return err
		}
		if _, err := f.Data.WriteTo(w); err != nil {
			return err
		}
	}
	return w.Close()
}

// Download copies what one of the machine's folders holds into one of the host's.
func (m *Machine) Download(ctx context.Context, dir, to string) error {
	_, err := m.cell.runtime.call(ctx, "cp", m.main+":"+dir+"/.", to)
	return err
}

// Export gives read a tar archive of one of the machine's folders.
func (m *Machine) Export(ctx context.Context, dir string, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(ctx, engineTimeout)
	defer cancel()
	client := m.cell.runtime.command(ctx, "cp", m.main+":"+dir, "-")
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
