// Package dockertest gives a test a Docker daemon of its own, with Compose and one image. The daemon has
// no network but loopback, so nothing can be pulled, and a container needs the network "none".
package dockertest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Image is the name of the image, which has busybox and bash.
const Image = "localhost/busybox:test"

// daemon leaves the machine's /run, /etc/docker and firewall alone.
const daemon = `mount -t tmpfs tmpfs /run
printf '{"deprecated-key-path": "%s/key.json"}' "$PWD" >daemon.json
exec dockerd --config-file daemon.json --host "$DOCKER_HOST" --data-root "$PWD/data" --exec-root "$PWD/x" \
	--pidfile "$PWD/pid" --bridge=none --iptables=false --ip-forward=false --ip-masq=false \
	--cgroup-parent=evalgate-test >log 2>&1`

const makeImage = `mkdir -p image/bin image/etc image/root && mkdir -m 1777 image/tmp
cp "$1" "$(command -v bash)" image/bin/
for name in $("$1" --list); do [ -e "image/bin/$name" ] || ln -s busybox "image/bin/$name"; done
cp --parents -L $(ldd image/bin/bash | grep -o '/[^ ]*') image
echo root:x:0:0::/root:/bin/sh >image/etc/passwd
tar -C image -c . | docker import --change 'ENV PATH=/bin' - ` + Image

// A Docker is a running daemon.
type Docker struct {
	// Bin is the folder of the docker program.
	Bin string
	// Env has the variables that lead a client to the daemon.
	Env []string

	dir, path string
	daemon    *exec.Cmd
}

// ErrAbsent says why this machine has no daemon for tests.
var ErrAbsent = errors.New("this test needs root, and the Docker daemon of .ci/install/docker")

// installed is found before any test changes HOME.
var installed = func() string {
	cache, _ := os.UserCacheDir()
	return cmp.Or(os.Getenv("EVALGATE_TEST_DOCKER"), filepath.Join(cache, "evalgate", "docker"))
}()

// Available reports whether New can start a daemon.
func Available() bool {
	_, err := os.Stat(installed + "/installed")
	return err == nil && os.Getuid() == 0
}

// Start starts a daemon, which stops when the test ends. It skips the test where .ci/install/docker installs none.
func Start(t *testing.T) *Docker {
	t.Helper()
	if !Available() {
		t.Skip(ErrAbsent)
	}
	d, err := New()
	check(t, err)
	t.Cleanup(func() { check(t, d.Remove()) })
	return d
}

// New starts a daemon, which runs until Remove.
func New() (*Docker, error) {
	dir, err := os.MkdirTemp("/tmp", "docker") // a socket needs a short path
	if err != nil {
		return nil, err
	}
	d := &Docker{
		Bin: installed + "/root/usr/bin",
		Env: []string{"DOCKER_HOST=unix://" + dir + "/d.sock", "DOCKER_CONFIG=" + dir + "/client"},
		dir: dir,
	}
	d.path = fmt.Sprintf("PATH=%s:%s/root/usr/sbin:%s", d.Bin, installed, os.Getenv("PATH"))
	if err := d.start(); err != nil {
		return nil, errors.Join(err, d.Remove())
	}
	return d, nil
}

func (d *Docker) start() error {
	const addCompose = `mkdir -p client/cli-plugins && ln -s "$1" client/cli-plugins/`
	if err := d.shell(addCompose, installed+"/compose/bin/docker-compose"); err != nil {
		return err
	}
	cmd := d.command("unshare", "--net", "--mount", "--propagation", "slave", "sh", "-ec", daemon)
	if err := cmd.Start(); err != nil {
		return err
	}
	d.daemon = cmd
	for deadline := time.Now().Add(time.Minute); d.shell("docker version") != nil; time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			log, _ := os.ReadFile(d.dir + "/log")
			return fmt.Errorf("the Docker daemon did not start:\n%s", log)
		}
	}
	return d.shell(makeImage, installed+"/root/bin/busybox")
}

// Remove stops the daemon, and deletes its containers and images.
func (d *Docker) Remove() (err error) {
	if d.daemon != nil {
		err = errors.Join(d.daemon.Process.Signal(syscall.SIGTERM), d.daemon.Wait())
	}
	return errors.Join(err, os.RemoveAll(d.dir))
}

func (d *Docker) command(program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = d.dir
	cmd.Env = append([]string{d.path}, d.Env...)
	return cmd
}

func (d *Docker) shell(script string, args ...string) error {
	out, err := d.command("sh", append([]string{"-ec", script, "sh"}, args...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
