package harness

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"evalgate/internal/fileset"
	"evalgate/internal/sandbox"
	"evalgate/internal/shell"
	"evalgate/schema"
)

// serviceLifetime is beyond any trial's.
const serviceLifetime = 30 * 24 * time.Hour

// lastBreath is how long a service that has stopped listening is given to exit.
const lastBreath = 5 * time.Second

// A service is one trial's copy of a server. It runs in a slot of its own.
type service struct {
	schema.Service
	name    string
	owner   *command // nil unless it is the candidate's
	place   *episode // whose workspace is the service's folder
	port    int
	ports   sandbox.Ports // the loopback that it listens on
	log     *capture
	started bool
	reached atomic.Bool // its port has accepted a connection

	ended chan struct{} // closed once exit and err are set
	exit  sandbox.Exit
	err   error
}

func (s *service) variable() string { return "EVALGATE_SERVICE_" + strings.ToUpper(s.name) }

func (s *service) dial() (net.Conn, error) {
	conn, err := s.ports.Dial(s.port)
	if err == nil {
		s.reached.Store(true)
	}
	return conn, err
}

// start runs the service until ctx ends, and returns once it is ready.
func (s *service) start(ctx context.Context) error {
	if s.owner != nil {
		if err := s.owner.install(ctx, s.place); err != nil {
			return err
		}
	}
	signals, err := s.place.slot.mkdir("ready")
	if err != nil {
		return err
	}
	process := sandbox.Command{
		Argv: s.argv(signals), Timeout: serviceLifetime, Stdout: s.log, Write: []string{signals},
		Env: []string{
			"PORT=" + strconv.Itoa(s.port), "PYTHONUNBUFFERED=1",
			"EVALGATE_TASK_ID=" + s.place.task.ID, "EVALGATE_TRIAL=" + strconv.Itoa(s.place.index),
		},
	}
	s.started = true
	go func() {
		defer close(s.ended)
		if s.owner == nil {
			s.exit, s.err = s.place.run(ctx, process)
			return
		}
		process.Network = s.owner.spec.Network
		s.exit, s.err = s.owner.run(ctx, s.place, process)
	}()
	deadline := time.After(s.StartTimeout.Duration)
	for pause := time.Millisecond; !s.isReady(signals); pause = min(2*pause, 20*time.Millisecond) {
		select {
		case <-s.ended:
			return fmt.Errorf("%s before it was ready; it must stay in the foreground", s.ending())
		case <-deadline:
			return fmt.Errorf("%s after %v, its start_timeout", s.awaited(), s.StartTimeout)
		case <-time.After(pause):
		}
	}
	return nil
}

// argv returns the service's command. A ready command must share its loopback and its
// folder, so it is tried beside it, and leaves a file in signals when it passes.
func (s *service) argv(signals string) []string {
	root := s.place.root()
	run := shell.Argv(s.Run, root)
	if s.Ready.String() == "" {
		return run
	}
	ready := schema.Command{Argv: shell.Argv(s.Ready, root)}
	script := `( (until ` + ready.String() + `; do sleep 0.05; done; : >"$0/passed") >/dev/null 2>&1 & ); exec "$@"`
	return slices.Concat([]string{"/bin/sh", "-c", script, signals}, run)
}

func (s *service) isReady(signals string) bool {
	if s.Ready.String() != "" {
		return fileset.Exists(signals + "/passed")
	}
	return s.listens()
}

func (s *service) listens() bool {
	conn, err := s.dial()
	if err != nil {
		return false
	}
	defer conn.Close()
	return conn.LocalAddr().String() != conn.RemoteAddr().String() // a socket can be given the port, and reach itself
}

func (s *service) awaited() string {
	if s.Ready.String() != "" {
		return fmt.Sprintf("`%s` had not passed", s.Ready)
	}
	return "nothing listened on 127.0.0.1:$PORT"
}

// ending says how a service that has ended did so.
func (s *service) ending() string {
	switch {
	case s.err != nil:
		return "it failed (" + s.err.Error() + ")"
	case s.exit.DiskFull:
		return s.place.overDisk()
	}
	return fmt.Sprintf("it exited with status %d", s.exit.Code)
}

// crashed reports whether the service has ended badly by itself. Its clients
// learn of a crash before evalgate does, so one that no longer listens is waited for.
func (s *service) crashed(ctx context.Context) bool {
	ctx, enough := context.WithTimeout(ctx, lastBreath)
	defer enough()
	go func() { // a dial blocks if the service's backlog is full
		if !s.reached.Load() || s.listens() {
			enough()
		}
	}()
	select {
	case <-s.ended:
	case <-ctx.Done():
	}
	select {
	case <-s.ended:
		return s.err != nil || s.exit.Code != 0
	default:
		return false
	}
}

// close waits for a service whose context has ended, and for its supervisor.
func (s *service) close() {
	if s.started {
		<-s.ended
	}
	s.place.slot.discard()
}
