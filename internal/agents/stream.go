// Package agents knows the stock agents: what they print, what their tokens
// cost and what they need before a trial. How each is started is in
// schema/presets.cue, and running them is left to the harness.
package agents

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
)

const (
	maxEventBytes = 32 << 20 // a longer event is dropped
	maxEntryBytes = 8 << 10  // of one entry in a transcript
)

// An Outcome is what an agent's output says of its attempt.
type Outcome struct {
	Started   bool     // it printed at least one event
	Completed *bool    // whether it ended its turn normally; nil if it did not say
	Usage     Usage    // empty if it reported none
	Cost      *float64 // in US dollars; nil if it reported none
	Error     string   // a fault of the model's provider that it did not get past
	Retrying  string   // such a fault that it was still retrying
	Limited   bool     // it met a rate limit, whether or not it got past it
}

// formats read one event each, and report whether they understood it.
var formats = map[string]func(*Stream, []byte) bool{
	"claude-code": (*Stream).claudeEvent,
	"codex":       (*Stream).codexEvent,
	"gemini-cli":  (*Stream).geminiEvent,
	"opencode":    (*Stream).opencodeEvent,
}

// A Stream reads all of an agent's stdout in bounded memory, and writes a
// transcript as it goes. Events are JSON objects: one a line, indented with
// their braces on lines of their own, or the elements of an array.
type Stream struct {
	mu         sync.Mutex // stdout and stderr are written at once
	outcome    Outcome
	event      func(*Stream, []byte) bool
	transcript io.Writer
	clip       func(string, int) string

	pending   []byte
	lineStart int // of the last line in pending
	overlong  bool
	speech    strings.Builder // the pieces so far of a message that comes in pieces
	lastError string          // why Gemini CLI gave up, which its result then leaves out

	said         Said
	message      strings.Builder // the latest
	messageEnded bool
	callAt       map[string]int // each call's place, by its id
	callBytes    int
}

// NewStream returns a stream for a format that the schema allows. clip cuts an
// entry of the transcript to a length, and must redact it first.
func NewStream(format string, transcript io.Writer, clip func(string, int) string) *Stream {
	return &Stream{
		event: formats[format], transcript: transcript, clip: clip,
		outcome: Outcome{Usage: Usage{}}, callAt: map[string]int{},
	}
}

// Write never fails.
func (s *Stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for piece := range bytes.Lines(p) {
		s.hold(piece)
		switch {
		case piece[len(piece)-1] != '\n':
		case !s.overlong && s.insideObject():
			s.lineStart = len(s.pending)
		default:
			s.flush()
		}
	}
	return len(p), nil
}

// hold adds to what is pending. An array may be longer than any one event, so
// room is made by reading the events that are already whole.
func (s *Stream) hold(piece []byte) {
	if s.overlong {
		return
	}
	s.pending = append(s.pending, piece...)
	if len(s.pending) <= maxEventBytes {
		return
	}
	rest := s.readEvents(s.pending)
	if len(rest) > maxEventBytes {
		s.pending, s.lineStart, s.overlong = nil, 0, true
		return
	}
	// The space keeps a line that was cut an indented one.
	kept := append([]byte(", "), rest...)
	if s.lineStart > 0 {
		s.lineStart = max(1, s.lineStart-len(s.pending)+len(kept))
	}
	s.pending = kept
}

// insideObject reports whether the line just ended opens or continues an indented object.
func (s *Stream) insideObject() bool {
	line := s.pending[s.lineStart:]
	if s.lineStart == 0 {
		return string(bytes.TrimSpace(line)) == "{"
	}
	return line[0] == ' ' || line[0] == '\t'
}

func (s *Stream) flush() {
	event, last := s.pending, s.pending[s.lineStart:]
	switch {
	case s.overlong:
		s.note("output", "[an event too long to read]")
		s.lose()
	case s.lineStart > 0 && !bytes.HasPrefix(last, []byte("}")):
		s.read(event[:s.lineStart])
		s.read(last)
	default:
		s.read(event)
	}
	s.pending, s.lineStart, s.overlong = s.pending[:0], 0, false
}

// punctuation is what lies around the events of an array.
const punctuation = "[], \t\r\n"

func (s *Stream) read(data []byte) {
	if rest := s.readEvents(data); len(bytes.Trim(rest, punctuation)) > 0 {
		s.note("output", string(rest))
	}
}

// readEvents reads the whole objects that data begins with, and returns what follows them.
func (s *Stream) readEvents(data []byte) []byte {
	for {
		next := bytes.TrimLeft(data, punctuation)
		var event json.RawMessage
		if !bytes.HasPrefix(next, []byte("{")) || json.NewDecoder(bytes.NewReader(next)).Decode(&event) != nil {
			return data
		}
		if s.event(s, event) {
			s.outcome.Started = true
		} else {
			s.note("output", string(event))
		}
		data = next[len(event):]
	}
}

// Finish returns the outcome, once the agent has ended.
func (s *Stream) Finish() Outcome {
	s.flush()
	s.endSpeech()
	return s.outcome
}

// note adds an entry to the transcript, unless it is blank.
func (s *Stream) note(kind, body string) {
	if body = strings.TrimSpace(body); body != "" {
		s.endSpeech()
		fmt.Fprintf(s.transcript, "[%s] %s\n", kind, s.clip(body, maxEntryBytes))
	}
}

// speak adds a piece of a message. Pieces are joined, since a secret can lie across two.
func (s *Stream) speak(piece string) {
	if s.speech.Len() < maxEventBytes {
		s.speech.WriteString(piece)
	}
}

func (s *Stream) endSpeech() {
	speech := s.speech.String()
	s.speech.Reset()
	s.note("agent", speech)
}

// fault records an error. One that is the provider's stands until the model next answers.
func (s *Stream) fault(f fault) {
	if strings.TrimSpace(f.message) == "" {
		f.message = "no reason was given"
	}
	s.note("error", f.message)
	s.outcome.Error = s.clip(f.message, maxEntryBytes)
	s.outcome.Limited = s.outcome.Limited || f.limit()
	if f.ownDoing() {
		s.recovered()
	}
}

// retrying records a fault after which the agent tries again.
func (s *Stream) retrying(f fault) {
	s.fault(f)
	s.outcome.Retrying = s.outcome.Error
}

func (s *Stream) recovered() { s.outcome.Error, s.outcome.Retrying = "", "" }

// retryNotice matches what Gemini CLI and opencode log when they retry, which they leave out of their events.
var retryNotice = regexp.MustCompile(`Attempt \d+ failed\b.*Retrying|message="stream error"`)

// Stderr returns a writer for the agent's stderr.
func (s *Stream) Stderr() io.Writer { return &stderr{stream: s} }

type stderr struct {
	stream *Stream
	line   []byte
}

func (e *stderr) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if len(e.line) < maxEventBytes {
			e.line = append(e.line, piece...)
		}
		if piece[len(piece)-1] != '\n' {
			continue
		}
		if s := e.stream; retryNotice.Match(e.line) && !(fault{message: string(e.line)}).ownDoing() {
			s.mu.Lock()
			s.outcome.Retrying = s.clip(strings.TrimSpace(string(e.line)), maxEntryBytes)
			s.outcome.Limited = s.outcome.Limited || limitWording.Match(e.line)
			s.mu.Unlock()
		}
		e.line = e.line[:0]
	}
	return len(p), nil
}
