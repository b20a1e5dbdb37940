package sandbox

import (
	"fmt"
	"testing"

	"golang.org/x/sys/unix"
)

// With a terminal of its own open, the command writes to one by name.
const writeToTerminal = `
import os, sys
own = os.openpty()
try:
    os.write(os.open(sys.argv[1], os.O_RDWR | os.O_NOCTTY), b"x")
except OSError:
    pass
print("tried")
`

func TestConformanceAnotherTerminalStaysClosed(t *testing.T) {
	each(t, func(t *testing.T, b backend) {
		master := must(unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0))
		defer unix.Close(master)
		check(unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0))
		name := fmt.Sprint("/dev/pts/", must(unix.IoctlGetUint32(master, unix.TIOCGPTN)))
		c := newFixture(t, "/tmp").open(b, Policy{})
		c.succeed(commandIn(c.dir, python(), "-S", "-c", writeToTerminal, name), "tried")
		n, _ := unix.Read(master, make([]byte, 1))
		if reached := n > 0; reached != (b.name == unconfined.name) {
			t.Errorf("the command reached the test's terminal: %t", reached)
		}
	}, unconfined)
}
