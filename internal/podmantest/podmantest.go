// Package podmantest gives tests a podman with a store of its own, which holds
// one image made from this machine's static busybox and its bash. Nothing is ever pulled.
package podmantest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"evalgate/internal/text"
)

// Image is the name of the image.
const Image = "localhost/busybox:test"

// settings suit machines that are containers themselves, and cannot raise their limits.
const settings = `[containers]
default_ulimits = ["nofile=1024:1024", "nproc=16384:16384"]
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "none"
`

const wrapper = `#!/bin/sh
dir=%s
export HOME=%s XDG_RUNTIME_DIR=%s PATH=%s CONTAINERS_CONF="$dir/containers.conf" TMPDIR="$dir"
exec podman --root "$dir/store" --runroot "$dir/run" --tmpdir "$dir/tmp" --storage-driver overlay --storage-opt overlay.skip_mount_home=true "$@"
`

const makeImage = `mkdir -p image/bin image/etc image/root && mkdir -m 1777 image/tmp
cp "$(command -v busybox)" "$(command -v bash)" image/bin/
cp --parents -L $(ldd image/bin/bash | grep -o '/[^ ]*') image
echo root:x:0:0::/root:/bin/sh >image/etc/passwd
for name in $(busybox --list); do [ -e "image/bin/$name" ] || ln -s busybox "image/bin/$name"; done
tar -C image --owner=0 --group=0 -c . | bin/podman import --change ENV=PATH=/bin - ` + Image

// A Podman is the folder that holds it all.
type Podman string

// Program returns the path of the podman to run.
func (p Podman) Program() string { return filepath.Join(string(p), "bin", "podman") }

// New sets one up.
func New() (Podman, error) {
	dir, err := os.MkdirTemp("/tmp", "podman") // podman needs a short path
	if err != nil {
		return "", err
	}
	p, env := Podman(dir), func(name string) string { return text.ShellWord(os.Getenv(name)) }
	script := fmt.Appendf(nil, wrapper, text.ShellWord(dir), env("HOME"), env("XDG_RUNTIME_DIR"), env("PATH"))
	err = errors.Join(os.Mkdir(dir+"/bin", 0o755), os.WriteFile(p.Program(), script, 0o755), os.WriteFile(dir+"/containers.conf", []byte(settings), 0o644))
	if err == nil {
		err = p.shell(makeImage)
	}
	if err != nil {
		return "", errors.Join(fmt.Errorf("%w\n.ci/install/podman installs what these tests need", err), os.RemoveAll(dir))
	}
	return p, nil
}

func (p Podman) shell(script string) error {
	cmd := exec.Command("/bin/sh", "-ec", script)
	cmd.Dir = string(p)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

// Remove deletes it, with its containers and images.
func (p Podman) Remove() error {
	return errors.Join(p.shell("bin/podman rm --all --force; bin/podman rmi --all --force"), os.RemoveAll(string(p)))
}
