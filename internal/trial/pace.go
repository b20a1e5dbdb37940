package trial

import (
	"context"
	"sync"
	"time"
)

const (
	// coolDowns is how many waits a rate limit gets to pass once a crowd has set it off. From a
	// second, doubling, they outlast a limit that is counted by the minute.
	coolDowns = 6
	// longestDrain bounds the wait for a server to get through the requests of trials that timed out.
	longestDrain = time.Minute
	// leastStreak is the fewest unstrained trials in a row after which a lowered ceiling is raised.
	leastStreak = 8
	// killsAge is how old the count of kills that a trial starts from may be. Reading it takes a tenth of a trivial trial.
	killsAge = 100 * time.Millisecond
)

// Jobs says how many trials may run at once.
type Jobs struct {
	Most int
	// Calm is how many the machine has processors for, and at most Most.
	Calm int
	// Chosen says that the user asked for Most, and so answers for all but rate limits.
	Chosen     bool
	CallsModel bool
}

// A Pace runs fewer trials at once when they suffer from each other, and more again when they do not.
//
// A trial that a crowd may have spoilt is dropped, and made again in a smaller one. That gives
// a failure a second chance, so each that turns out well lowers the ceiling, and is marked for the gate to weigh.
type Pace struct {
	jobs   Jobs
	budget *Budget
	delay  time.Duration
	kills  func() int64

	mu      sync.Mutex
	changed chan struct{} // closed when a trial may be able to start
	seats   map[*seat]bool
	limit   int       // how many may run now
	ceiling int       // what the limit grows to: one less than met a rate limit
	most    int       // what the ceiling is raised to
	resume  time.Time // none starts before
	streak  int
	raised  bool             // the ceiling was, since it was last lowered
	rebuffs int              // how often a raised ceiling met a rate limit
	waits   int              // cool-downs that are left
	redoing int              // trials that were dropped and have yet to end
	own     map[entrant]bool // whose last trial ended badly with no crowd to blame
	dropped int
	killed  int64 // what kills last said
	counted time.Time
}

// An entrant is a task on one side of a run.
type entrant struct {
	task    string
	control bool
}

// A seat is held by a running trial.
type seat struct {
	crowd int // the most that ran at once, itself included
	kills int64
}

// A try is what a pace makes of one run of a trial.
type try struct {
	strain
	crowd int
}

// NewPace returns a pace that charges dropped trials to a budget, and waits for delay after
// a rate limit. kills counts the processes that the system has ended for lack of memory.
func NewPace(jobs Jobs, budget *Budget, delay time.Duration, kills func() int64) *Pace {
	return &Pace{
		jobs: jobs, budget: budget, delay: delay, kills: kills,
		changed: make(chan struct{}), seats: map[*seat]bool{}, own: map[entrant]bool{},
		limit: jobs.Most, ceiling: jobs.Most, most: jobs.Most,
	}
}

// Dropped returns how many trials were dropped, and how many may now run at once.
func (p *Pace) Dropped() (trials, ceiling int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.dropped, p.ceiling
}

// Over returns a source that keeps to the pace, together with its others.
// One that takes many requests in a call sets its own.
func (p *Pace) Over(from Source) Source {
	if from.Room().Batch > 1 {
		return from
	}
	return paced{from, p}
}

type paced struct {
	from Source
	*Pace
}

// Room narrows as a budget nears its end, so that a default overshoots it by no more than a calm run would.
func (p paced) Room() Room {
	p.mu.Lock()
	defer p.mu.Unlock()
	calls := p.limit
	if !p.jobs.Chosen {
		calls = min(calls, max(p.jobs.Calm, p.budget.pairsLeft()))
	}
	return Room{Calls: calls, Batch: 1}
}

func (p paced) Run(ctx context.Context, batch []Request, emit Emit) error {
	for _, request := range batch {
		if err := p.answer(ctx, request, emit); err != nil {
			return err
		}
	}
	return nil
}

// answer makes a trial until one stands.
func (p paced) answer(ctx context.Context, request Request, emit Emit) error {
	var last *try // that was dropped
	defer func() { p.end(last != nil) }()
	for {
		held, err := p.enter(ctx)
		if err != nil {
			return err
		}
		var record *Record
		err = p.from.Run(ctx, []Request{request}, func(_ Request, r Record) { record = &r })
		again := p.leave(held, request, record, last)
		if again == nil {
			if record != nil {
				record.Sample.Remade = last != nil && !record.Sample.Error
				emit(request, *record)
			}
			return err
		}
		last = again
		p.budget.spend(record.Sample, false)
		p.budget.Charge(record.Sample.JudgeUsage)
		if err := p.budget.take(1); err != nil {
			return err
		}
	}
}

// enter waits for a seat.
func (p *Pace) enter(ctx context.Context) (*seat, error) {
	for {
		p.mu.Lock()
		pause, changed := time.Until(p.resume), p.changed
		if pause <= 0 && len(p.seats) < p.limit {
			defer p.mu.Unlock()
			return p.sit(), nil
		}
		p.mu.Unlock()
		var resumed <-chan time.Time
		if pause > 0 {
			resumed = time.After(pause)
		}
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-changed:
		case <-resumed:
		}
	}
}

func (p *Pace) sit() *seat {
	if time.Since(p.counted) > killsAge {
		p.killed, p.counted = p.kills(), time.Now()
	}
	held := &seat{kills: p.killed}
	p.seats[held] = true
	for s := range p.seats {
		s.crowd = max(s.crowd, len(p.seats))
	}
	return held
}

// leave gives up a seat, and learns from its trial, which is nil if it was cut off.
// It returns nil unless the trial is to be dropped.
func (p *Pace) leave(held *seat, request Request, record *Record, last *try) *try {
	starved := record != nil && !record.Sample.Passed && p.kills() > held.kills
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.seats, held)
	close(p.changed)
	p.changed = make(chan struct{})
	if record == nil || request.Earlier != nil {
		return nil
	}
	who := entrant{request.Task.ID, request.Control}
	now := try{strainOf(*record, p.jobs.CallsModel, starved), held.crowd}
	if now.strain <= slowed {
		delete(p.own, who)
		p.wentWell(now, last)
		return nil
	}
	// What a task does alone is no news in a crowd, but a provider's errors always are.
	known := p.own[who] && (now.strain == doubtful || !record.Sample.Error)
	if known || !p.backOff(now, *record) {
		p.own[who] = true
		return nil
	}
	p.dropped++
	if last == nil {
		p.redoing++
	}
	return &now
}

// end notes that a request has been answered, or given up.
func (p *Pace) end(redone bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if redone {
		p.redoing--
	}
}

// backOff makes room after a trial that ended badly, and reports whether that could mend it.
func (p *Pace) backOff(t try, record Record) bool {
	crowded := t.crowd > p.jobs.Calm
	if t.strain == doubtful {
		if p.jobs.Chosen || !crowded {
			return false
		}
		p.limit = min(p.limit, p.jobs.Calm)
		if record.Sample.TimedOut {
			took := time.Duration(record.Sample.LatencyMS * float64(time.Millisecond))
			p.pause(min(took*time.Duration(t.crowd)/time.Duration(p.jobs.Calm), longestDrain))
		}
		return true
	}
	p.halve(t.crowd)
	switch {
	case t.crowd > 1:
		if crowded && t.strain == refused {
			p.waits = coolDowns
		}
		p.pause(p.delay)
	case t.strain == refused && p.waits > 0:
		p.pause(p.delay << (coolDowns - p.waits))
		p.waits--
	default:
		return false
	}
	return true
}

// halve goes by the crowd and not the limit, so that trials that were refused together count once.
func (p *Pace) halve(crowd int) {
	p.limit = min(p.limit, max(crowd/2, 1))
	p.streak = 0
}

func (p *Pace) pause(d time.Duration) {
	if until := time.Now().Add(d); until.After(p.resume) {
		p.resume = until
	}
}

// wentWell takes in a trial that stands. last, unless it is nil, was dropped for it, and so the crowd was to blame.
func (p *Pace) wentWell(now try, last *try) {
	switch {
	case last == nil:
	case last.strain == doubtful:
		p.most = min(p.most, max(last.crowd/2, p.jobs.Calm))
		p.ceiling = min(p.ceiling, p.most)
	default:
		p.ceiling = min(p.ceiling, max(last.crowd-1, 1))
		p.waits = 0
		if p.raised {
			p.raised = false
			p.rebuffs++
		}
	}
	p.limit = min(p.limit, p.ceiling)
	if now.strain == slowed {
		p.halve(now.crowd)
		return
	}
	if p.redoing > 0 {
		return // they are to meet no larger crowd
	}
	p.streak++
	if p.streak >= max(leastStreak, 4*p.ceiling)<<p.rebuffs {
		p.raised = p.ceiling < p.most
		p.ceiling = min(2*p.ceiling, p.most)
		p.streak = 0
	}
	p.limit = min(p.limit+1, p.ceiling)
}
