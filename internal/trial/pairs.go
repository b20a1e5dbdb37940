package trial

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"sync"
)

// Pairs returns a source that answers a paired request with a trial from each of two, and any
// other from the first. A batch is all of one kind. No more than atOnce calls of the two
// run together. name tells the control from any other, in the keys of the pairs.
func Pairs(change, control Source, name string, atOnce int) Source {
	return pairs{[2]Source{change, control}, name, make(chan struct{}, atOnce)}
}

type pairs struct {
	sides [2]Source
	name  string
	turns chan struct{}
}

func (p pairs) Room() Room { return p.sides[0].Room() }

func (p pairs) Run(ctx context.Context, batch []Request, emit Emit) error {
	order := []int{0}
	if batch[0].Paired {
		order = rand.Perm(2) // so that neither side always meets a fault of the provider's first
	}
	records, err := p.both(ctx, batch, order)
	for _, request := range batch {
		change, changed := records[0][place{request.Job, request.Index}]
		control, controlled := records[1][place{request.Job, request.Index}]
		switch {
		case !changed, request.Paired && !controlled:
		case request.Paired:
			emit(request, change.beside(control, p.name))
		default:
			emit(request, change)
		}
	}
	return err
}

// A place tells the requests of a batch apart.
type place struct {
	job   *Job
	index int
}

// both starts the sides in order, each as soon as there is room, and waits for them.
func (p pairs) both(ctx context.Context, batch []Request, order []int) (records [2]map[place]Record, err error) {
	var running sync.WaitGroup
	var errs [2]error
	for _, side := range order {
		halves := slices.Clone(batch)
		for i := range halves {
			halves[i].Control = side == 1
		}
		records[side] = map[place]Record{}
		p.turns <- struct{}{} // each holder ends when ctx does
		running.Go(func() {
			defer func() { <-p.turns }()
			errs[side] = p.sides[side].Run(ctx, halves, func(q Request, r Record) { records[side][place{q.Job, q.Index}] = r })
		})
	}
	running.Wait()
	return records, cmp.Or(errs[0], errs[1])
}

// beside returns the record of a pair. It keeps no work, since one side is never judged again alone.
func (r Record) beside(control Record, name string) Record {
	r.Key = r.Key.Beside(name)
	r.Control, r.Work = &control, nil
	r.Sample.Control = &control.Sample
	return r
}
