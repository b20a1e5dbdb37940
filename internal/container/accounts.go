package container

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"evalgate/internal/fileset"
	"evalgate/internal/sandbox"
)

// printAccounts prints the users, a form feed and the groups, with nothing but the shell.
const printAccounts = `show() {
	[ -r "$1" ] && while IFS= read -r line || [ -n "$line" ]; do printf '%s\n' "$line"; done <"$1"
}
show /etc/passwd; printf '\f'; show /etc/group; exit 0`

// accounts returns the /etc/passwd and /etc/group of the cell's image.
func (c *cell) accounts(ctx context.Context) (users, groups string, err error) {
	printed, known := c.runtime.accounts.Load(c.Image)
	if !known {
		var out strings.Builder
		argv := []string{"/bin/sh", "-c", printAccounts}
		exit, err := c.run(ctx, sandbox.Command{Argv: argv, Timeout: time.Minute, Stdout: &out, Stderr: io.Discard})
		if err == nil && exit.Code != 0 {
			err = fmt.Errorf("reading the image's /etc/passwd ended with status %d", exit.Code)
		}
		if err != nil {
			return "", "", err
		}
		printed = out.String()
		c.runtime.accounts.Store(c.Image, printed)
	}
	users, groups, _ = strings.Cut(printed.(string), "\f")
	return users, groups, nil
}

// nameUser returns the flags that give a command's user and group a name where the image
// has none for them, which podman does by itself. It writes the files for that in dir.
func (c *cell) nameUser(ctx context.Context, dir string, env []string) (flags []string, err error) {
	users, groups, err := c.accounts(ctx)
	if err != nil {
		return nil, err
	}
	uid, gid, _ := strings.Cut(c.user(), ":")
	home := "/tmp"
	for _, variable := range env {
		value, isHome := strings.CutPrefix(variable, "HOME=")
		if isHome && !strings.ContainsAny(value, ":\n") {
			home = value
		}
	}
	add := func(path, entries, id, entry string) error {
		covers := func(b sandbox.Bind) bool { return fileset.Within(path, b.To) }
		if hasID(entries, id) || slices.ContainsFunc(c.binds, covers) {
			return nil
		}
		file := filepath.Join(dir, filepath.Base(path))
		flags = append(flags, mount(file, path)+",readonly")
		return os.WriteFile(file, []byte(entries+entry), 0o644)
	}
	err = errors.Join(
		add("/etc/passwd", users, uid, fmt.Sprintf("evalgate:x:%s:%s::%s:/bin/sh\n", uid, gid, home)),
		add("/etc/group", groups, gid, fmt.Sprintf("evalgate:x:%s:\n", gid)),
	)
	return flags, err
}

func hasID(entries, id string) bool {
	for line := range strings.Lines(entries) {
		fields := strings.Split(line, ":")
		if len(fields) > 2 && fields[2] == id {
			return true
		}
	}
	return false
}
