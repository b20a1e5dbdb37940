package agents

import (
	"encoding/json"

	"evalgate/schema"
)

// MaxResponseBytes is the most that is read of an answer, and of all tool calls together.
const MaxResponseBytes = 16 << 20

// A Said is an agent's final message and its tool calls, neither clipped nor redacted.
type Said struct {
	schema.Response
	AnswerCut, CallsCut bool // some of it was too long to read
	CallsListed         bool // the output lists them, so none means that none was made
	CallsHidden         bool // the output is of a kind that leaves them out
}

// Said returns what the agent answered and called, once it has ended.
func (s *Stream) Said() Said {
	said := s.said
	said.Answer = s.message.String()
	said.CallsListed = true
	return said
}

// answer takes a whole message for the final one, until another comes.
func (s *Stream) answer(message string) {
	s.endMessage()
	s.extendAnswer(message)
}

// extendAnswer adds a piece to the message under way, or begins one.
func (s *Stream) extendAnswer(piece string) {
	if piece == "" {
		return
	}
	if s.messageEnded {
		s.message.Reset()
		s.messageEnded = false
		s.said.AnswerCut = false
	}
	if s.message.Len()+len(piece) > MaxResponseBytes {
		s.said.AnswerCut = true
		return
	}
	s.message.WriteString(piece)
}

func (s *Stream) endMessage() { s.messageEnded = true }

// call records a tool call. One with the id of an earlier call is a later view of it.
func (s *Stream) call(id string, c schema.ToolCall) {
	const overhead = 64 // so that small calls are bounded too
	s.endMessage()
	s.callBytes += overhead + len(id) + len(c.Name) + len(c.Args)
	if s.callBytes > MaxResponseBytes {
		s.said.CallsCut = true
		return
	}
	at, seen := s.callAt[id]
	if seen && id != "" {
		s.said.ToolCalls[at] = c
		return
	}
	s.callAt[id] = len(s.said.ToolCalls)
	s.said.ToolCalls = append(s.said.ToolCalls, c)
}

// lose notes an event that could not be read, and so could have been anything.
func (s *Stream) lose() {
	s.endMessage()
	s.said.AnswerCut = true
	s.said.CallsCut = true
}

// oneArg returns the arguments of a call that has just one.
func oneArg[T any](name string, value T) json.RawMessage {
	args, _ := json.Marshal(map[string]T{name: value}) // it was decoded from JSON
	return args
}
