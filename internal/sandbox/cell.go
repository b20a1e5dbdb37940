package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// A cell is evalgate's end of a supervisor: a long-lived copy of evalgate
// that starts one command at a time and outlives none of its processes.
type cell struct {
	process *exec.Cmd
	conn    *net.UnixConn
	replies *json.Decoder

	tap     *net.UnixConn // on which the supervisor hands out sockets
	tapping sync.Mutex
}

// setup is the first message to a supervisor.
type setup struct {
	Dir       string
	DiskBytes int64
	Confine   *confinement // nil for none
	CPUs      int          // that commands share
}

// A request without a command cancels the one that is running.
type request struct{ Command *Command }

type reply struct {
	Exit  Exit
	Error string
}

// ErrLost means that a cell's supervisor died. The cell must be closed.
var ErrLost = errors.New("the sandbox's supervisor process died")

var supervisorEnv = []string{
	"GOMAXPROCS=1", // it does one thing at a time; with more processors it only spins
	"GOGC=200",     // so it starts without a collection
	"GORACE=atexit_sleep_ms=0",
}

func openCell(s setup, attr *syscall.SysProcAttr) (Cell, error) {
	s.CPUs = runtime.GOMAXPROCS(0)
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, err
	}
	defer ours.Close()
	ourTap, theirTap, err := socketPair()
	if err != nil {
		return nil, errors.Join(err, theirs.Close())
	}
	defer ourTap.Close()
	self, err := selfPath()
	if attr == nil {
		attr = &syscall.SysProcAttr{}
	}
	// In a session of its own, it survives whatever ends evalgate, and cleans up.
	attr.Setsid = true
	c := &cell{process: &exec.Cmd{
		Path: self, Args: []string{supervisorName}, Dir: "/", Env: supervisorEnv,
		ExtraFiles: []*os.File{theirs, theirTap}, SysProcAttr: attr,
	}}
	if err == nil {
		err = c.process.Start()
	}
	if err = errors.Join(err, theirs.Close(), theirTap.Close()); err != nil {
		return nil, fmt.Errorf("start the sandbox's supervisor: %w", err)
	}
	conn, err := net.FileConn(ours)
	if err == nil {
		c.tap, err = unixConn(ourTap)
	}
	if err != nil {
		return nil, errors.Join(err, c.process.Process.Kill(), c.process.Wait())
	}
	c.conn, c.replies = conn.(*net.UnixConn), json.NewDecoder(conn)
	if err = c.send(s); err == nil {
		_, err = c.receive()
	}
	if err != nil {
		_ = c.Close() // err says more than the exit status
		return nil, err
	}
	return c, nil
}

func socketPair() (a, b *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return nil, nil, err
	}
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return os.NewFile(uintptr(fds[0]), "cell"), os.NewFile(uintptr(fds[1]), "supervisor"), nil
}

// send writes a message, passing fds along with it.
func (c *cell) send(message any, fds ...int) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	var rights []byte
	if len(fds) > 0 {
		rights = syscall.UnixRights(fds...)
	}
	n, _, err := c.conn.WriteMsgUnix(data, rights, nil)
	if err == nil && n < len(data) {
		_, err = c.conn.Write(data[n:])
	}
	if err != nil {
		return ErrLost
	}
	return nil
}

func (c *cell) receive() (Exit, error) {
	var r reply
	if c.replies.Decode(&r) != nil {
		return Exit{}, ErrLost
	}
	if r.Error != "" {
		return r.Exit, errors.New(r.Error)
	}
	return r.Exit, nil
}

func (c *cell) Run(ctx context.Context, command Command) (Exit, error) {
	var out outputs
	defer out.drain()
	err := errors.Join(ctx.Err(), out.add(command.Stdout))
	if command.Stderr != nil {
		err = errors.Join(err, out.add(command.Stderr))
	}
	if err == nil {
		err = c.send(request{&command}, out.fds...)
	}
	out.closeWriteEnds()
	if err != nil {
		return Exit{}, err
	}
	cancelled := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = c.send(request{}) // receive reports a lost supervisor
		close(cancelled)
	})
	exit, err := c.receive()
	if !stop() {
		<-cancelled
		return exit, ctx.Err()
	}
	return exit, err
}

func (c *cell) Close() error { return errors.Join(c.conn.Close(), c.tap.Close(), c.process.Wait()) }

// outputs are the pipes from a command to its writers.
type outputs struct {
	readEnds, writeEnds []*os.File
	fds                 []int
	copying             sync.WaitGroup
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

func (o *outputs) add(to io.Writer) error {
	if to == nil {
		to = io.Discard
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	o.readEnds, o.writeEnds, o.fds = append(o.readEnds, r), append(o.writeEnds, w), append(o.fds, int(w.Fd()))
	o.copying.Go(func() {
		buffer := buffers.Get().(*[32 << 10]byte)
		defer buffers.Put(buffer)
		_, _ = io.CopyBuffer(to, struct{ io.Reader }{r}, buffer[:]) // it ends at EOF or the deadline
		_ = r.Close()
	})
	return nil
}

func (o *outputs) closeWriteEnds() {
	for _, w := range o.writeEnds {
		_ = w.Close()
	}
}

// drain waits for the rest of the output. The writers are dead by now, so the
// deadline matters only if one got away.
func (o *outputs) drain() {
	for _, r := range o.readEnds {
		_ = r.SetReadDeadline(time.Now().Add(5 * time.Second))
	}
	o.copying.Wait()
}
