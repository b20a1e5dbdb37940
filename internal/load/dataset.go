package load

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"cuelang.org/go/cue"

	"evalgate/internal/cuefile"
	"evalgate/internal/records"
	"evalgate/internal/text"
	"evalgate/schema"
)

// A dataset is a file of rows, and the template that makes a task of each.
type dataset struct {
	*records.Table
	name  string
	field string // its path in the suite
	path  string // of its file
	file  string // the same, as positions give it
}

// readDatasets reads the file of each data set in the suite's file, user.
func (l *Loader) readDatasets(c *checker, user cue.Value) (sets []*dataset) {
	all := cuefile.Field(user, "datasets")
	if !all.Exists() {
		return nil
	}
	it, err := cuefile.StructFields(all)
	if err != nil {
		c.Addf(c.Pos(all.Pos()), "datasets: want data sets by name, as in `datasets: sums: {file: ..., row: _, task: ...}`")
		return nil
	}
	for it.Next() {
		name := it.Selector().Unquoted()
		d := &dataset{name: name, field: cuefile.Join("datasets", name)}
		file, ok := c.checkDataset(it.Value(), d.field)
		if !ok {
			continue
		}
		d.path = l.dataPath(file)
		d.file = file
		if !filepath.IsAbs(file) {
			d.file = filepath.Clean(file)
		}
		if d.read(c, c.Pos(cuefile.Field(it.Value(), "file").Pos())) {
			sets = append(sets, d)
		}
	}
	return sets
}

// checkDataset validates what can be known of a data set without a row, and returns its file.
func (c *checker) checkDataset(user cue.Value, name string) (file string, ok bool) {
	def, before := cuefile.Definition("#Dataset"), len(c.Problems)
	valid, given := cuefile.FieldNames(def), cuefile.FieldNames(user)
	for _, label := range given {
		if !slices.Contains(valid, label) {
			c.Addf(c.Pos(cuefile.Field(user, label).Pos()), "%s: unknown field %q%s", name, label, text.Suggest(label, valid))
		}
	}
	if len(c.Problems) > before {
		return "", false
	}
	if !slices.Contains(given, "file") || !slices.Contains(given, "task") {
		c.Addf(c.Pos(user.Pos()), "%s: give both file and task%s", name, cuefile.Meaning(def))
		return "", false
	}
	want := def.LookupPath(cue.MakePath(cue.Str("file").Required()))
	ok = c.Decode(cuefile.Field(user, "file"), want, cuefile.Join(name, "file"), &file)
	return file, ok
}

// dataPath returns where a data file is. A copy of a suite shares the data that
// lies outside it and was not copied too.
func (l *Loader) dataPath(file string) string {
	path := (&schema.Suite{Root: l.Root}).Path(file)
	if _, err := os.Stat(path); err != nil && l.CopyOf != "" && !filepath.IsLocal(file) {
		return (&schema.Suite{Root: l.CopyOf}).Path(file)
	}
	return path
}

// read reads the rows of the file, which is named at declared.
func (d *dataset) read(c *checker, declared schema.Pos) bool {
	info, err := os.Stat(d.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && !info.Mode().IsRegular() {
		c.Addf(declared, "%s.file: there is no file %q; paths are relative to the suite's folder", d.field, d.file)
		return false
	}
	d.Table, err = records.ReadTable(d.path, schema.MaxTasks)
	if mistake, ok := errors.AsType[*records.Error](err); ok {
		c.Addf(schema.Pos{File: d.file, Line: mistake.Line, Column: mistake.Column}, "%s", mistake.Message)
	} else if err != nil {
		c.Addf(schema.Pos{File: d.file}, "%v", err)
	}
	return err == nil
}

// pos returns the place of the row at index i.
func (d *dataset) pos(i int) schema.Pos {
	return schema.Pos{File: d.file, Line: d.Rows[i].Line, Column: 1}
}

// Rows are loaded in batches, and no further once many are at fault, since
// explaining a mistake costs far more than loading a row.
const (
	batchRows     = 256
	maxFaultyRows = 100
)

// loadDataset adds the data set's tasks to the suite. origins are the files of the suite's own CUE.
func (l *Loader) loadDataset(c *checker, suite *schema.Suite, d *dataset, user cue.Value, origins []string) {
	suite.Sources = append(suite.Sources, d.path)
	origins = append(slices.Clip(origins), d.path)
	templates, shared := l.templates(d, user), new(memo)
	faults, firstWith := rowFaults{dataset: d}, map[string]int{}
	for faults.seen < len(d.Rows) && faults.faulty < maxFaultyRows {
		batch := make([]taskLoader, min(batchRows, len(d.Rows)-faults.seen))
		var workers sync.WaitGroup
		for worker, template := range templates {
			workers.Go(func() {
				for i := worker; i < len(batch); i += len(templates) {
					row := d.Rows[faults.seen+i]
					l.runJob(&batch[i], c, shared, origins, func(t *taskLoader) { t.loadRow(d, template, row) })
				}
			})
		}
		workers.Wait()
		for _, t := range batch {
			row := faults.seen
			if t.task != nil {
				t.task.Pos = d.pos(row)
				if first, taken := firstWith[t.task.ID]; !taken {
					firstWith[t.task.ID] = row
					suite.Tasks = append(suite.Tasks, t.task)
				} else if len(t.Problems) == 0 {
					t.Addf(schema.Pos{}, "it makes the task %q, as row %d (line %d) does; give each row an id of its own",
						t.task.ID, first+1, d.Rows[first].Line)
				}
			}
			suite.Sources = append(suite.Sources, t.sources...)
			faults.add(t.Problems)
		}
	}
	faults.report(c)
}

// templates returns the data set's value once for each worker. Goroutines cannot
// share one, since CUE evaluates its parts on demand.
func (l *Loader) templates(d *dataset, user cue.Value) []cue.Value {
	const rowsWorthAWorker, mostWorkers = 2000, 4
	templates := []cue.Value{cuefile.Field(user, "datasets", d.name)}
	for len(templates) < min(len(d.Rows)/rowsWorthAWorker, runtime.GOMAXPROCS(0), mostWorkers) {
		again, _, ok := newChecker(l.Root, schema.SuiteFile).Evaluate(filepath.Join(l.Root, schema.SuiteFile))
		if !ok {
			break
		}
		templates = append(templates, cuefile.Field(again, "datasets", d.name))
	}
	return templates
}

// loadRow builds the task that template makes of one row.
func (t *taskLoader) loadRow(d *dataset, template cue.Value, row records.Row) {
	defer t.Watch()()
	t.Fallback = t.Pos(cuefile.Field(template, "task").Pos())
	syntax, err := cuefile.ParseJSON("", row.JSON)
	if err != nil {
		t.AddCUE(err)
		return
	}
	filled := template.FillPath(cue.MakePath(cue.Str("row")), syntax)
	cells, user := cuefile.Field(filled, "row"), cuefile.Field(filled, "task")
	for _, v := range []cue.Value{cells, user} {
		if t.AddCUE(v.Validate(cue.Concrete(true))); len(t.Problems) > 0 {
			return
		}
	}
	id := t.rowID(cells, user)
	if own := cuefile.Field(user, "id"); own.Exists() && own.Kind() != cue.StringKind {
		user = without(user, "id")
	}
	t.fromRow = true
	t.loadCUE(d.name+"/"+id, user, cuefile.Join(d.field, "task"))
}

// rowID returns the last part of the id of the task, user, that cells make.
func (t *taskLoader) rowID(cells, user cue.Value) string {
	sources := []cue.Value{cuefile.Field(user, "id")}
	for _, name := range []string{"id", "ID", "Id"} {
		sources = append(sources, cuefile.Field(cells, name))
	}
	for _, source := range sources {
		source, _ = source.Default()
		var id string
		switch source.Kind() {
		case cue.BottomKind, cue.NullKind:
		case cue.StringKind:
			id, _ = source.String()
		case cue.IntKind, cue.FloatKind:
			id = fmt.Sprint(source)
		default:
			t.Addf(t.Pos(source.Pos()), "its id is neither text nor a number; set task.id to one")
		}
		if id = strings.TrimSpace(id); id != "" {
			return id
		}
	}
	goal, _ := cuefile.Field(user, "goal").String() // validation reports one that is not text
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(goal)))
}
