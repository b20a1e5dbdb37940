package trial

import (
	"context"
	"maps"
	"sync"

	"evalgate/schema"
)

// A Shelf holds trials that have been paid for, by key and number. It is safe
// for concurrent use, and its zero value is empty.
type Shelf struct {
	mu      sync.Mutex
	byAgent map[string]map[int]Record // by the agent's half of the key, which covers the task
}

// Put adds a trial, in place of any that has its number and the agent's half of its key.
func (s *Shelf) Put(r Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byAgent == nil {
		s.byAgent = map[string]map[int]Record{}
	}
	if s.byAgent[r.Key.Agent] == nil {
		s.byAgent[r.Key.Agent] = map[int]Record{}
	}
	s.byAgent[r.Key.Agent][r.Sample.Index] = r
}

// Forget takes off the trials that have this as the agent's half of their key.
func (s *Shelf) Forget(agent string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byAgent, agent)
}

// DropOutage takes off those of them that are errors after the last judged one,
// so that they are tried again. Errors among judged trials stay, or a candidate
// could shed its failures by calling them errors.
func (s *Shelf) DropOutage(agent string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	lastJudged := -1
	for index, r := range s.byAgent[agent] {
		if !r.Sample.Error {
			lastJudged = max(lastJudged, index)
		}
	}
	maps.DeleteFunc(s.byAgent[agent], func(index int, _ Record) bool { return index > lastJudged })
}

func (s *Shelf) get(agent string, index int) (Record, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	r, ok := s.byAgent[agent][index]
	return r, ok
}

// Before returns a source that answers from the shelf where it can, and asks
// next for the rest. Work that something else judged goes to next to be judged again.
func (s *Shelf) Before(next Source, key func(*schema.Task) Key) Source { return shelved{next, s, key} }

type shelved struct {
	Source
	shelf *Shelf
	key   func(*schema.Task) Key
}

func (s shelved) Run(ctx context.Context, batch []Request, emit Emit) error {
	var rest []Request
	for _, request := range batch {
		key := s.key(request.Task)
		record, ok := s.shelf.get(key.Agent, request.Index)
		if ok && record.Key == key {
			emit(request, record)
			continue
		}
		if ok && record.Work != nil {
			request.Earlier = &record
		}
		rest = append(rest, request)
	}
	if rest == nil {
		return nil
	}
	return s.Source.Run(ctx, rest, emit)
}

// Nothing is a source that answers no request.
var Nothing Source = nothing{}

type nothing struct{}

func (nothing) Room() Room                                 { return Rounds }
func (nothing) Run(context.Context, []Request, Emit) error { return nil }
