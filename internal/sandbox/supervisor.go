package sandbox

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"syscall"
	"time"

	"evalgate/internal/scratch"
)

// supervisorName is the argv[0] that turns a program which links this package
// into a supervisor. It is checked during initialisation, so that a supervisor
// starts without waiting for the rest of the program.
const supervisorName = "evalgate-supervisor"

func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		// This goroutine is tied to its thread, so each turn of it would cost two switches between threads.
		go func() { syscall.Exit(supervise()) }()
		select {}
	}
}

const (
	// Grace is the time between SIGTERM and SIGKILL.
	Grace = 2 * time.Second
	// DiskCheck is the least time between two looks at a command's folders.
	DiskCheck = 100 * time.Millisecond

	fastestWrites = 5 << 30 // bytes a second
)

type supervisor struct {
	setup
	jail     *jail
	requests chan order // closed when evalgate has gone
}

// An order is a request with the files that came with it.
type order struct {
	request
	fds []int
}

func supervise() int {
	conn, err := unixConn(os.NewFile(3, "cell"))
	tap, tapErr := unixConn(os.NewFile(4, "tap"))
	if errors.Join(err, tapErr) != nil {
		return 1
	}
	in := &rightsReader{conn: conn}
	messages, replies := json.NewDecoder(in), json.NewEncoder(conn)
	answer := func(exit Exit, err error) {
		r := reply{Exit: exit}
		if err != nil {
			r.Error = err.Error()
		}
		_ = replies.Encode(r) // if evalgate has gone, the requests end
	}
	Outlast()
	s := &supervisor{requests: make(chan order)}
	if err = messages.Decode(&s.setup); err == nil {
		s.jail, err = newJail(s.setup)
	}
	if err == nil && s.DiskBytes > 0 {
		err = limitFileSize(uint64(s.DiskBytes) + 1)
	}
	if answer(Exit{}, err); err != nil {
		return 1
	}
	go s.jail.serveSockets(tap)
	go func() {
		defer close(s.requests)
		for r := (request{}); messages.Decode(&r) == nil; r = (request{}) {
			o := order{request: r}
			if r.Command != nil {
				o.fds, in.fds = in.fds, nil
			}
			s.requests <- o
		}
	}()
	for o := range s.requests {
		if o.Command != nil {
			answer(s.run(o.Command, o.fds))
		}
	}
	_ = scratch.Empty(s.Dir, nil) // evalgate, or its next run, removes what is left
	return 0
}

// Outlast keeps a process that cleans up after evalgate alive through the
// signals that end evalgate. They are caught and not ignored, since commands
// would inherit that; but a SIGHUP that nohup had ignored stays so.
func Outlast() {
	nohup := signal.Ignored(syscall.SIGHUP)
	caught := []os.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM}
	// Before Landlock's scopes, a command can send any signal to the first process of its PID namespace.
	if os.Getpid() == 1 {
		caught = nil // all
	}
	signal.Notify(make(chan os.Signal, 1), caught...)
	signal.Reset(syscall.SIGCHLD, syscall.SIGURG) // harmless, and each would wake a thread
	if nohup {
		signal.Ignore(syscall.SIGHUP)
	}
}

func limitFileSize(bytes uint64) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit); err != nil {
		return err
	}
	bytes = min(bytes, limit.Cur)
	return errors.Join(
		syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: bytes, Max: bytes}),
		syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}),
	)
}

// A rightsReader reads a socket and keeps the files that are passed over it.
type rightsReader struct {
	conn *net.UnixConn
	fds  []int
}

func (r *rightsReader) Read(p []byte) (int, error) {
	var control [64]byte
	n, controlLen, _, _, err := r.conn.ReadMsgUnix(p, control[:])
	if n <= 0 {
		return 0, cmp.Or(err, io.EOF)
	}
	messages, err := syscall.ParseSocketControlMessage(control[:controlLen])
	for _, m := range messages {
		fds, _ := syscall.ParseUnixRights(&m)
		r.fds = append(r.fds, fds...)
	}
	return n, err
}

// run runs a command to its end, and then ends all that it started.
func (s *supervisor) run(c *Command, outputs []int) (Exit, error) {
	start := time.Now()
	pid, err := s.start(c, outputs)
	if err != nil {
		return Exit{}, errors.Join(fmt.Errorf("%s: %w", c.Argv[0], err), s.jail.reset())
	}
	exit := s.wait(c, pid)
	exit.Elapsed = time.Since(start)
	s.jail.killAll(pid)
	if !exit.DiskFull && exit.Elapsed > timeToWrite(s.DiskBytes) {
		exit.DiskFull = s.room(c) < 0
	}
	return exit, s.jail.reset()
}

func (s *supervisor) start(c *Command, outputs []int) (int, error) {
	stdin, err := syscall.Open(cmp.Or(c.Stdin, os.DevNull), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	defer func() {
		for _, fd := range append(outputs, stdin) {
			_ = syscall.Close(fd)
		}
	}()
	if err != nil {
		return 0, err
	}
	return s.jail.start(c, &syscall.ProcAttr{
		Dir: c.Dir, Env: c.Env, Sys: &syscall.SysProcAttr{Setsid: true},
		Files: []uintptr{uintptr(stdin), uintptr(outputs[0]), uintptr(outputs[len(outputs)-1])},
	})
}

// wait returns when the command's first process has ended, ending it if need be.
func (s *supervisor) wait(c *Command, pid int) (exit Exit) {
	start := time.Now()
	before := reapedCPU()
	ended := make(chan int, 1)
	go func() { ended <- reapUntil(pid) }()
	clock := clock{limit: c.Timeout, cpus: s.CPUs}
	deadline, disk := time.NewTimer(clock.next(0)), time.NewTimer(max(DiskCheck, timeToWrite(s.DiskBytes)/2))
	defer deadline.Stop()
	defer disk.Stop()
	requests, next := s.requests, syscall.SIGTERM
	for {
		select {
		case exit.Code = <-ended:
			exit.Waited = clock.waited()
			return exit
		case <-deadline.C:
			if next != syscall.SIGTERM { // the grace is over
				break
			}
			began := time.Now()
			used := reapedCPU() - before
			load := measureLoad()
			clock.advance(time.Since(start), used+load.cpu, load.runnable)
			exit.TimedOut = clock.left() <= 0
			exit.Starved = clock.starved()
			if !exit.TimedOut && !exit.Starved {
				deadline.Reset(clock.next(time.Since(began)))
				continue
			}
		case _, open := <-requests:
			if !open {
				requests, next = nil, syscall.SIGKILL
			}
		case <-disk.C:
			began := time.Now()
			if room := s.room(c); room >= 0 {
				disk.Reset(max(DiskCheck, timeToWrite(room), 20*time.Since(began)))
				continue
			}
			exit.DiskFull, next = true, syscall.SIGKILL
		}
		s.jail.signalAll(pid, next)
		next = syscall.SIGKILL
		deadline.Reset(Grace)
	}
}

// reapedCPU returns the processor time of all the children that have been reaped.
func reapedCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage) // it fails only on bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// reapUntil reaps children, adopted ones too, until pid has ended, and returns its exit code.
func reapUntil(pid int) int {
	for {
		var status syscall.WaitStatus
		switch reaped, err := syscall.Wait4(-1, &status, 0, nil); {
		case reaped == pid && status.Signaled():
			return 128 + int(status.Signal())
		case reaped == pid:
			return status.ExitStatus()
		case errors.Is(err, syscall.ECHILD):
			return -1
		}
	}
}

// room returns how many more bytes a command's folders may hold, which is under 0 once they hold too many.
func (s *supervisor) room(c *Command) int64 {
	if s.DiskBytes == 0 {
		return 1 << 40
	}
	return s.DiskBytes - scratch.Size(append(s.jail.scratch(), c.Write...))
}

// timeToWrite returns the least time in which so many bytes can be written.
func timeToWrite(bytes int64) time.Duration {
	return time.Duration(bytes/(fastestWrites/1000)) * time.Millisecond
}
