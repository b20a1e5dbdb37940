package gate

import "maps"

// A dealer hands a test the trials of some tasks, and notes those that are yet to be made.
type dealer struct {
	members []*member
	next    map[string]Batch // what the test needs, if it is unfinished
	stock   map[string]int   // as for SetStock
}

// A member is a task in a test, which reads its trials in order.
type member struct {
	*judged
	read  int // the trials that have been read
	fresh int // where those that the screens have not seen begin
	odds  odds
}

// outOfStock withdraws the requests that cannot be met, and reports whether that leaves none.
func (d *dealer) outOfStock() bool {
	for _, m := range d.members {
		stock, limited := d.stock[m.ID]
		if batch := d.next[m.ID]; limited && batch.Trials > 0 {
			batch.Trials = min(batch.Trials, stock-len(m.attempts))
			d.next[m.ID] = batch
		}
	}
	maps.DeleteFunc(d.next, func(_ string, batch Batch) bool { return batch.Trials <= 0 })
	return len(d.next) == 0
}

// deal shares a batch out among a pool in turn, from its turn-th turn on, and
// shows visit each trial. If any is yet to be made, it asks for it and returns false.
func (d *dealer) deal(pool []*member, turn int, batch Batch, visit func(*member, outcome)) bool {
	for i := range batch.Trials {
		m := pool[(turn+i)%len(pool)]
		for batch.Paired && m.read < len(m.seen) && !m.seen[m.read].paired {
			m.read++
		}
		if m.read == len(m.seen) {
			d.next[m.ID] = Batch{Trials: d.next[m.ID].Trials + 1, Paired: batch.Paired}
			continue
		}
		visit(m, m.seen[m.read])
		m.read++
	}
	return len(d.next) == 0
}

// reach reports whether each member has so many trials, and asks for those that are lacking.
func (d *dealer) reach(trials func(*member) int) bool {
	for _, m := range d.members {
		if n := trials(m) - len(m.seen); n > 0 {
			d.next[m.ID] = Batch{Trials: n}
		}
	}
	return len(d.next) == 0
}
