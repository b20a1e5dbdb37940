package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"

	"evalgate/internal/sandbox"
	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// served is what a trial has of its services.
type served struct {
	services   []*service
	serviceEnv []string // their addresses
	listeners  []net.Listener
}

// CheckServices returns an error if the services of a candidate or of these tasks cannot run here.
func (e *Engine) CheckServices(spec *schema.Candidate, tasks []*schema.Task) error {
	for _, task := range tasks {
		able := e.Abilities()
		switch {
		case len(spec.Services)+len(task.Services) == 0:
		case task.Image != nil:
			return fmt.Errorf("task %q has an image, and services do not work with one; use a candidate without them", task.ID)
		case !able.Loopback && e.box.Name() != schema.NoSandbox:
			return fmt.Errorf("task %q needs services, and this machine's sandbox has no private loopback for them; %s",
				task.ID, cmp.Or(able.Remedy, "run it on Linux"))
		}
	}
	return nil
}

// playServed is play, with the trial's services running.
func (t *episode) playServed(ctx context.Context, r *trial.Record) error {
	if len(t.task.Services)+len(t.Candidate.services) == 0 {
		return t.play(ctx, r)
	}
	t.keepsWork = false // the workspace is only a part of what the verifiers judge
	life, stop := context.WithCancel(ctx)
	culprit, err := t.startServices(life)
	if err == nil {
		err = t.play(ctx, r)
	}
	if _, unjudged := errors.AsType[unjudgedError](err); unjudged || err == nil && !r.Sample.Passed {
		culprit = t.lostService(ctx)
		if culprit != nil {
			r.Sample.Cause = nil // no verifier is to blame
			err = declaredError{fmt.Errorf("service %q ended during the trial: %s", culprit.name, culprit.ending())}
		}
	}
	stop()
	r.ServiceOutput = t.closeServices()
	if culprit != nil {
		err = fmt.Errorf("%w\n%s", err, strings.TrimSpace(culprit.log.String()))
	}
	return err
}

// startServices starts the task's services and then the candidate's, which last until ctx ends.
// If one does not start, it is the culprit.
func (t *episode) startServices(ctx context.Context) (culprit *service, err error) {
	if err := t.CheckServices(&schema.Candidate{Services: t.Candidate.services}, []*schema.Task{t.task}); err != nil {
		return nil, err
	}
	if err := t.placeServices(ctx); err != nil {
		return nil, fmt.Errorf("set up the services: %w", err)
	}
	for _, s := range t.services {
		s.place.serviceEnv = t.serviceEnv
		if err := s.start(ctx); err != nil {
			err = fmt.Errorf("service %q did not start: %w", s.name, err)
			if s.owner != nil {
				err = declaredError{err}
			}
			return s, err
		}
	}
	return nil, nil
}

// placeServices gives each service a folder and a port, and leads that port to it from every loopback of the trial.
func (t *episode) placeServices(ctx context.Context) error {
	if os.Mkdir(sandbox.Annex(t.slot.dir), 0o700) == nil {
		_ = t.slot.close() // only a new cell has the annex
	}
	own, err := t.loopback(t.slot, false)
	if err != nil {
		return err
	}
	loopbacks := map[sandbox.Ports]bool{own: true}
	for _, name := range t.task.Services.Names() {
		err = errors.Join(err, t.placeService(ctx, name, t.task.Services[name], nil))
	}
	for _, name := range t.Candidate.services.Names() {
		err = errors.Join(err, t.placeService(ctx, name, t.Candidate.services[name], t.Candidate.process))
	}
	if err != nil {
		return err
	}
	for _, s := range t.services {
		loopbacks[s.ports] = true
	}
	delete(loopbacks, hostPorts{}) // placeService has seen to it
	for _, s := range t.services {
		for ports := range loopbacks {
			if ports == s.ports {
				continue
			}
			listener, err := ports.Listen(s.port)
			if err != nil {
				return err
			}
			t.lead(ctx, listener, s)
		}
	}
	return nil
}

func (t *episode) placeService(ctx context.Context, name string, spec schema.Service, owner *command) error {
	own, err := openSlot(t.box, sandbox.Annex(t.slot.dir))
	if err != nil {
		return err
	}
	place := &episode{Engine: t.Engine, Brief: t.Brief, task: t.task, index: t.index, slot: own}
	place.work = workspace.Dir(own.dir + "/files")
	s := &service{Service: spec, name: name, owner: owner, place: place, ended: make(chan struct{})}
	s.log = t.newCapture(maxOutputBytes)
	t.services = append(t.services, s)
	if err := errors.Join(os.Mkdir(string(place.work), 0o755), place.work.Fill(spec.Content)); err != nil {
		return err
	}
	s.ports, err = t.loopback(place.slot, owner != nil && owner.spec.Network)
	if err != nil {
		return err
	}
	reserved, port, err := reservePort(ctx)
	if err != nil {
		return err
	}
	s.port = port
	t.serviceEnv = append(t.serviceEnv, s.variable()+"="+address(port))
	if s.ports == (hostPorts{}) || !t.Candidate.Info.Network && !verify.UsesNetwork(t.task) {
		return reserved.Close()
	}
	t.lead(ctx, reserved, s)
	return nil
}

// loopback returns the one that a slot's commands have, with or without the network.
func (t *episode) loopback(s *slot, network bool) (sandbox.Ports, error) {
	if network || !t.Abilities().Loopback {
		return hostPorts{}, nil
	}
	if err := s.open(); err != nil {
		return nil, err
	}
	return s.cell.(sandbox.Ports), nil
}

func (t *episode) lead(ctx context.Context, listener net.Listener, to *service) {
	t.listeners = append(t.listeners, listener)
	go forward(ctx, listener, to.dial)
}

// showServices lets a verifier's command read the services' folders.
func (t *episode) showServices(c *sandbox.Command) {
	for _, s := range t.services {
		c.Read = append(c.Read, string(s.place.work))
		c.Env = append(c.Env, s.variable()+"_DIR="+string(s.place.work))
	}
}

// lostService returns a service of the task's that has ended by itself, if there is one.
func (t *episode) lostService(ctx context.Context) *service {
	for _, s := range t.services {
		if s.owner == nil && s.crashed(ctx) {
			return s
		}
	}
	return nil
}

// closeServices clears up after services whose context has ended, and returns what they printed.
func (t *episode) closeServices() string {
	for _, listener := range t.listeners {
		_ = listener.Close()
	}
	var logs strings.Builder
	for _, s := range t.services {
		s.close()
		for line := range strings.Lines(t.keep(s.log.String(), maxLogBytes/len(t.services))) {
			fmt.Fprintf(&logs, "[%s] %s\n", s.name, strings.TrimSuffix(line, "\n"))
		}
	}
	return logs.String()
}
