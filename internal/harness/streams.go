package harness

import (
	"bytes"
	"io"
	"sync"

	"evalgate/internal/agents"
)

// plainStreams receives the output of a candidate with no known format. Its
// stdout is its answer, and both streams go to one log.
type plainStreams struct {
	stdout, stderr lineWriter
	answer         bytes.Buffer
	cut            bool
}

func newPlainStreams(log io.Writer) *plainStreams {
	turn := new(sync.Mutex)
	return &plainStreams{stdout: lineWriter{to: log, turn: turn}, stderr: lineWriter{to: log, turn: turn}}
}

// Write takes stdout.
func (s *plainStreams) Write(p []byte) (int, error) {
	s.cut = s.cut || s.answer.Len()+len(p) > agents.MaxResponseBytes
	if !s.cut {
		s.answer.Write(p)
	}
	return s.stdout.Write(p)
}

func (s *plainStreams) finish() (said agents.Said) {
	s.stdout.flush(len(s.stdout.held))
	s.stderr.flush(len(s.stderr.held))
	said.Answer = s.answer.String()
	said.AnswerCut = s.cut
	return said
}

// A lineWriter passes on whole lines, so that another stream cannot land inside a secret and hide it from redaction.
type lineWriter struct {
	to   io.Writer
	turn *sync.Mutex
	held []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	w.held = append(w.held, p...)
	last := bytes.LastIndexByte(p, '\n')
	if last >= 0 {
		w.flush(len(w.held) - len(p) + last + 1)
	} else if len(w.held) > agents.MaxResponseBytes {
		w.flush(len(w.held))
	}
	return len(p), nil
}

func (w *lineWriter) flush(n int) {
	w.turn.Lock()
	defer w.turn.Unlock()
	_, _ = w.to.Write(w.held[:n]) // a capture never fails
	w.held = w.held[:copy(w.held, w.held[n:])]
}
