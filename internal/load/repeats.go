package load

import (
	"fmt"

	"evalgate/internal/text"
	"evalgate/schema"
)

// A repeat is a mistake that one place in a file makes for several tasks or rows.
type repeat struct {
	schema.Problem          // as the first of them has it
	first          int      // which that was, from 0
	others         []string // the names of the rest
}

// repeats gathers the problems of many tasks by the place that they come from.
type repeats struct {
	all     []*repeat
	byPlace map[place]*repeat
	seen    int // tasks
}

// A place tells apart the problems of one task.
type place struct {
	schema.Pos
	nth int
}

// add takes the problems, if any, of the next task.
func (r *repeats) add(name string, problems schema.Problems) {
	if r.byPlace == nil {
		r.byPlace = map[place]*repeat{}
	}
	count := map[schema.Pos]int{}
	for _, p := range problems {
		at := place{p.Pos, count[p.Pos]}
		count[p.Pos]++
		if known := r.byPlace[at]; known != nil {
			known.others = append(known.others, name)
			continue
		}
		r.byPlace[at] = &repeat{Problem: p, first: r.seen}
		r.all = append(r.all, r.byPlace[at])
	}
	r.seen++
}

// problems returns each mistake once. noun is what makes them, such as "task".
func (r *repeats) problems(noun string) (problems schema.Problems) {
	for _, mistake := range r.all {
		problems = append(problems, schema.Problem{Pos: mistake.Pos, Message: mistake.Message + mistake.likewise(noun)})
	}
	return problems
}

// likewise ends a message with the others that have the mistake.
func (r *repeat) likewise(noun string) string {
	switch len(r.others) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf(" (likewise %s %s)", noun, r.others[0])
	}
	return fmt.Sprintf(" (likewise %ss %s)", noun, text.Some(r.others))
}
