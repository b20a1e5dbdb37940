package trial

import (
	"context"
	"maps"
	"slices"
	"sync"

	"evalgate/internal/verify"
	"evalgate/schema"
)

// keptJudges is for how many versions of what judged them a shelf holds the trials of one agent.
const keptJudges = 8

// A Shelf holds trials that have been paid for, by key and number. It is safe
// for concurrent use, and its zero value is empty.
type Shelf struct {
	mu      sync.Mutex
	byAgent map[string][]series // by the agent's half of the key, which covers the task; the newest last
}

// A series is the trials of one key, by number.
type series struct {
	judge  string
	trials map[int]Record
}

// whole reports whether all that task judges of every trial was kept. What keeps work
// from being kept, such as its size, can go with its outcome. To judge the rest again
// and pay for those alone would be to pick trials by outcome.
func (s series) whole(task *schema.Task) bool {
	responses := true
	for _, r := range s.trials {
		if r.Work == nil {
			return false
		}
		responses = responses && (r.Work.Final || r.Work.Response != nil)
	}
	return responses || !verify.Describe(task).ReadsResponse()
}

// Put adds a trial, in place of any that has its key and its number.
func (s *Shelf) Put(r Record) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byAgent == nil {
		s.byAgent = map[string][]series{}
	}
	all := s.byAgent[r.Key.Agent]
	own := series{r.Key.Judge, map[int]Record{}}
	if i := indexOf(all, r.Key.Judge); i >= 0 {
		own = all[i]
		all = slices.Delete(all, i, i+1)
	}
	own.trials[r.Sample.Index] = r
	all = append(all, own)
	s.byAgent[r.Key.Agent] = all[max(len(all)-keptJudges, 0):]
}

func indexOf(all []series, judge string) int {
	return slices.IndexFunc(all, func(s series) bool { return s.judge == judge })
}

// Has reports whether any trial has this key.
func (s *Shelf) Has(key Key) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return indexOf(s.byAgent[key.Agent], key.Judge) >= 0
}

// Forget takes off the trials that have this as the agent's half of their key.
func (s *Shelf) Forget(agent string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byAgent, agent)
}

// DropOutage takes off those of them that are errors after the last judged one,
// so that they are tried again. Errors among judged trials stay, or a candidate
// could shed its failures by calling them errors. So does work that is yet to be judged.
func (s *Shelf) DropOutage(agent string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range s.byAgent[agent] {
		last := -1
		for index, r := range one.trials {
			if !r.Sample.Failing().Error || r.Unjudged() {
				last = max(last, index)
			}
		}
		maps.DeleteFunc(one.trials, func(index int, _ Record) bool { return index > last })
	}
}

// get returns the trial with this key and number or, failing that, the newest that something else judged.
func (s *Shelf) get(key Key, request Request) (Record, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all := s.byAgent[key.Agent]
	if i := indexOf(all, key.Judge); i >= 0 {
		if r, ok := all[i].trials[request.Index]; ok {
			return r, true
		}
	}
	for _, other := range slices.Backward(all) {
		if r, ok := other.trials[request.Index]; ok {
			return r, other.whole(request.Task)
		}
	}
	return Record{}, false
}

// Before returns a source that answers from the shelf where it can, and asks
// next for the rest. Work that something else judged, or on which the verifiers
// erred, goes to next to be judged again.
func (s *Shelf) Before(next Source, key func(Request) Key) Source { return shelved{next, s, key} }

type shelved struct {
	Source
	shelf *Shelf
	key   func(Request) Key
}

func (s shelved) Run(ctx context.Context, batch []Request, emit Emit) error {
	var rest []Request
	for _, request := range batch {
		key := s.key(request)
		record, ok := s.shelf.get(key, request)
		switch {
		case !ok:
			rest = append(rest, request)
		case record.Key == key && !record.Unjudged(), record.Work.Final:
			record.Key = key
			emit(request, record)
		default:
			request.Earlier = &record
			rest = append(rest, request)
		}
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
