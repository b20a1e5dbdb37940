package trial

import (
	"cmp"
	"context"
	"math/rand/v2"
	"sync"
)

// Pairs returns a source that answers a paired request with a trial from each
// of two, and any other from the first. No more trials run at once than the
// first has room for. name tells the control from any other, in the keys of the pairs.
func Pairs(change, control Source, name string) Source {
	return pairs{[2]Source{change, control}, name, make(chan struct{}, change.Room().Calls)}
}

type pairs struct {
	sides [2]Source
	name  string
	turns chan struct{}
}

func (p pairs) Room() Room { return Room{Calls: cap(p.turns), Batch: 1} }

func (p pairs) Run(ctx context.Context, batch []Request, emit Emit) error {
	for _, request := range batch {
		order := []int{0}
		if request.Paired {
			order = rand.Perm(2) // so that neither side always meets a fault of the provider's first
		}
		records, err := p.both(ctx, request, order)
		if err != nil {
			return err
		}
		change, control := records[0], records[1]
		switch {
		case change == nil, request.Paired && control == nil:
		case request.Paired:
			emit(request, change.beside(*control, p.name))
		default:
			emit(request, *change)
		}
	}
	return nil
}

// both starts the sides in order, each as soon as there is room, and waits for them.
func (p pairs) both(ctx context.Context, request Request, order []int) (records [2]*Record, err error) {
	var running sync.WaitGroup
	var errs [2]error
	for _, side := range order {
		p.turns <- struct{}{} // each holder ends when ctx does
		running.Go(func() {
			defer func() { <-p.turns }()
			half := request
			half.Control = side == 1
			errs[side] = p.sides[side].Run(ctx, []Request{half}, func(_ Request, r Record) { records[side] = &r })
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
