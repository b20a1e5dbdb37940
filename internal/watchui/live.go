package watchui

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	tea "charm.land/bubbletea/v2"

	"evalgate/internal/runaway"
	"evalgate/internal/watch"
)

// frameRate is how often the screen is checked for changes, also while idle.
const frameRate = 20

// Live runs a watch on the terminal of standard input and w, until the user
// quits or the watch ends. It leaves the terminal as it was, with the last verdict.
func Live(ctx context.Context, w io.Writer, run Watch) (spent, err error) {
	// By default SIGQUIT would end the process with the terminal still raw.
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGQUIT)
	defer stop()
	commands := make(chan watch.Command, 64)
	program := tea.NewProgram(newModel(commands, os.Getenv("NO_COLOR") == ""),
		tea.WithOutput(w), tea.WithoutSignalHandler(), tea.WithFPS(frameRate))
	last, spent, err := drive(ctx, program, commands, run)
	if last.State != nil {
		_, _ = io.WriteString(w, farewell(last)) // the terminal may have hung up
	}
	return spent, err
}

// A screen is a tea.Program.
type screen interface {
	Run() (tea.Model, error)
	Send(tea.Msg)
	Quit()
}

// drive runs a watch and a screen until either ends, and returns the last
// state. A screen that falls behind misses states and never holds the watch up.
func drive(outer context.Context, s screen, commands <-chan watch.Command, run Watch) (last watch.Event, spent, err error) {
	ctx, cancel := context.WithCancel(outer)
	closed := make(chan error, 1)
	go func() {
		_, err := s.Run()
		cancel()
		closed <- err
		close(closed)
	}()
	defer runaway.OnOverrun(func(error) { // the process is about to end, with the watch still stuck
		cancel()
		<-closed //nolint:errcheck // the overrun is what is reported
	})()
	latest := make(chan watch.Event, 1)
	go func() {
		for {
			select {
			case e := <-latest:
				s.Send(e)
			case <-ctx.Done():
				s.Quit()
				return
			}
		}
	}()
	defer func() { // also when the watch panics
		cancel()
		if failed := <-closed; failed != nil && err == nil && outer.Err() == nil {
			err = fmt.Errorf("draw the watch: %w; pipe it through cat for plain lines", failed)
		}
	}()
	spent, err = run(ctx, commands, func(e watch.Event) {
		if e.State == nil {
			return
		}
		select {
		case <-latest:
		default:
		}
		last = e
		latest <- e
	})
	return last, spent, err
}

// farewell is what stays on the terminal once the screen has gone.
func farewell(e watch.Event) string {
	if e.Kind == watch.Progress {
		return line("STOPPED: " + standing(e.State))
	}
	if e.Kind == watch.Broken {
		return line("STOPPED: the suite does not load; evalgate vet says why")
	}
	out := ""
	for _, f := range e.Findings {
		if f.TaskID == "" {
			out += line(findingLine(f))
		}
	}
	return out + line(verdictWord(e.State)+": "+standing(e.State))
}
