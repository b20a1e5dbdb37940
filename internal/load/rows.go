package load

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue"
	"cuelang.org/go/cue/errors"

	"evalgate/internal/cuefile"
	"evalgate/internal/text"
	"evalgate/schema"
)

// checkRows reports the rows of data that yield no task, or the same task as
// another. CUE reports neither: it lists the fields that it could work out,
// and merges those with one name. user is the suite's file, evaluated.
func (c *checker) checkRows(name string, user cue.Value) (ok bool) {
	defer c.Watch()()
	before := len(c.Problems)
	broken := cmp.Or(user.Err(), errorBehind(cuefile.Field(user, "tasks"), maxReferences))
	r := rowChecker{checker: c, trace: new(trace), broken: broken != nil, first: map[string][]yielded{}}
	if traced, found := r.trace.evaluate(c.Root, name); found {
		r.visit(traced, inSuite, nil)
		c.Problems = append(c.Problems, r.faults.problems("row")...)
	}
	if len(c.Problems) == before && cue.IsIncomplete(broken) {
		c.AddCUE(broken) // in a comprehension that the trace does not reach
	}
	return len(c.Problems) == before
}

// maxReferences is how far errorBehind looks, since references may form a cycle.
const maxReferences = 8

// errorBehind returns the error in v or in a struct that it is made of. CUE
// copies the fields of an incomplete struct that is referred to, and not its error.
func errorBehind(v cue.Value, depth int) error {
	if !v.Exists() || depth == 0 {
		return nil
	}
	if err := v.Err(); err != nil {
		return err
	}
	var parts []cue.Value
	if root, path := v.ReferencePath(); root.Exists() {
		parts = append(parts, root.LookupPath(path))
	} else if op, operands := v.Expr(); op == cue.AndOp {
		parts = operands
	}
	for _, part := range parts {
		if err := errorBehind(part, depth-1); err != nil {
			return err
		}
	}
	return nil
}

// A rowChecker reads an evaluated trace.
type rowChecker struct {
	*checker
	trace  *trace
	broken bool                 // whether the suite itself has an error; if not, one in the trace is the trace's
	first  map[string][]yielded // by task id, the first row of each declaration that yields it
	faults repeats
}

// fault records a mistake of the innermost of rows.
func (r *rowChecker) fault(at schema.Pos, rows []row, format string, args ...any) {
	r.faults.add(rows[len(rows)-1].key(), schema.Problems{{Pos: at, Message: fmt.Sprintf(format, args...)}})
}

// A level says whose fields a struct holds.
type level int

const (
	inSuite level = iota
	inTasks
)

// A row is one turn of a loop.
type row struct {
	loop *loop
	turn cue.Value
}

// A yielded is a task's declaration, and the rows that it was reached with, the outermost first.
type yielded struct {
	*declaration
	rows []row
}

// visit reads what rows yield at a level, and reports whether a row further in took the blame for an error.
func (r *rowChecker) visit(v cue.Value, at level, rows []row) (blamed bool) {
	it, err := v.Fields(cue.Hidden(true))
	for err == nil && it.Next() {
		selector := it.Selector()
		switch l := r.trace.loops[selector.String()]; {
		case l != nil:
			blamed = r.visitLoop(it.Value(), l, at, rows) || blamed
		case selector.Type() != cue.StringLabel:
		case at == inTasks && len(rows) > 0:
			r.noteTask(selector.Unquoted(), it.Value(), rows)
		case at == inSuite && selector.Unquoted() == "tasks":
			blamed = r.visit(it.Value(), inTasks, rows) || blamed
		}
	}
	return blamed || r.blame(v.Err(), rows)
}

func (r *rowChecker) visitLoop(turns cue.Value, l *loop, at level, outer []row) (blamed bool) {
	it, err := turns.Fields()
	if err != nil {
		return r.blame(err, outer)
	}
	for it.Next() {
		rows := append(slices.Clip(outer), row{l, it.Value()})
		blamed = r.visit(cuefile.Field(it.Value(), yieldField), at, rows) || blamed
	}
	return blamed || r.blame(turns.Err(), outer)
}

// blame records err, which may be nil, against the innermost row.
func (r *rowChecker) blame(err error, rows []row) bool {
	if err == nil || !r.broken || len(rows) == 0 {
		return false
	}
	all := errors.Errors(err)
	cause := all[len(all)-1]
	for inner := errors.Error(nil); errors.As(errors.Unwrap(cause), &inner); {
		cause = inner
	}
	format, args := cause.Msg() // without the path, which is the trace's
	at := r.Pos(cause.Position(), rows[len(rows)-1].loop.clause.Pos())
	r.fault(at, rows, "%s yields no task: %s; mend the row, or leave it out with an `if`",
		r.describe(rows), fmt.Sprintf(format, args...))
	return true
}

// noteTask records that rows yield the task id, whose fields name its declarations.
func (r *rowChecker) noteTask(id string, task cue.Value, rows []row) {
	for _, name := range cuefile.FieldNames(task) {
		d := r.trace.declarations[name]
		if d == nil {
			continue
		}
		this := yielded{d, rows}
		if i := slices.IndexFunc(r.first[id], this.collides); i >= 0 {
			r.fault(r.Pos(d.pos), rows, "%s yields the task %q, as %s does; give each row an id of its own",
				r.describe(rows), id, r.describe(r.first[id][i].rows))
		} else if !slices.ContainsFunc(r.first[id], func(y yielded) bool { return y.declaration == d }) {
			r.first[id] = append(r.first[id], this)
		}
	}
}

// collides reports whether two yields of one id were meant as two tasks.
func (y yielded) collides(other yielded) bool {
	if y.declaration != other.declaration {
		return y.hasGoal && other.hasGoal
	}
	return !y.partial && !slices.EqualFunc(y.rows, other.rows, func(a, b row) bool {
		return !y.namedBy[a.loop.clause] || a.key() == b.key()
	})
}

// key is a row's number in a list, from 1, or its quoted name in a struct.
func (r row) key() string {
	key := cuefile.Field(r.turn, keyField)
	if index, err := key.Int64(); err == nil {
		return strconv.FormatInt(index+1, 10)
	}
	name, _ := key.String()
	return strconv.Quote(name)
}

// describe names each of rows by its key, its place if it has one in a file of data, and how it begins.
func (r *rowChecker) describe(rows []row) string {
	const shownBytes = 60
	var names []string
	for _, row := range rows {
		value := cue.Dereference(cuefile.Field(row.turn, rowField))
		data, _ := value.MarshalJSON()
		about := text.Line(string(data))
		if len(about) > shownBytes {
			about = strings.ToValidUTF8(about[:shownBytes], "") + "..."
		}
		if p := value.Pos(); p.Filename() != "" && filepath.Ext(p.Filename()) != ".cue" {
			about = fmt.Sprintf("%s:%d: %s", r.Relative(p.Filename()), p.Line(), about)
		}
		names = append(names, fmt.Sprintf("row %s of %s (%s)", row.key(), row.loop.source, about))
	}
	return strings.Join(names, ", ")
}
