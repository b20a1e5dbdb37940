package load

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"cuelang.org/go/cue/ast"
	"cuelang.org/go/cue/token"

	"evalgate/internal/cuefile"
	"evalgate/internal/text"
	"evalgate/internal/textfile"
	"evalgate/schema"
)

// rowFaults gathers the problems of a data set's rows, to report each mistake
// once, with its row and column.
type rowFaults struct {
	*dataset
	repeats
	faulty int // rows
}

// add takes the problems, if any, of the next row.
func (f *rowFaults) add(problems schema.Problems) {
	if len(problems) > 0 {
		f.faulty++
	}
	f.repeats.add(strconv.Itoa(f.seen+1), problems)
}

func (f *rowFaults) report(c *checker) {
	told := map[string]bool{}
	for _, mistake := range f.all {
		columns, message := f.explain(c, mistake)
		where := fmt.Sprintf("row %d", mistake.first+1)
		if len(columns) > 0 {
			where += ", " + nameColumns(columns)
			if told[where] { // one cell, used twice
				continue
			}
			told[where] = true
		}
		at := f.pos(mistake.first)
		if len(columns) == 1 {
			at.Column = max(1, slices.Index(f.Header, columns[0])+1)
		}
		likewise := mistake.likewise("row")
		if f.seen < len(f.Rows) {
			likewise += fmt.Sprintf("; rows after %d were not checked", f.seen)
		}
		switch {
		case f.seen > 1 && len(mistake.others)+1 == f.seen: // the template is at fault
			c.Addf(mistake.Pos, "%s (%s of %s, and likewise the rest)", message, where, f.file)
		case mistake.Pos.File == "":
			c.Addf(at, "%s: %s%s", where, message, likewise)
		default:
			c.Addf(at, "%s: %s, at %s%s", where, message, mistake.Pos, likewise)
		}
	}
}

// explain returns the columns that a mistake comes from, and what to say of it.
func (f *rowFaults) explain(c *checker, mistake *repeat) (columns []string, message string) {
	var cells map[string]json.RawMessage
	_ = json.Unmarshal(f.Rows[mistake.first].JSON, &cells) // it is an object
	columns = columnsAt(c.Root, mistake.Pos)
	for _, name := range columns {
		if cells[name] == nil && mistake.Pos.File != "" && strings.Contains(mistake.Message, name) {
			hint := text.Suggest(name, slices.Collect(maps.Keys(cells)))
			return []string{name}, fmt.Sprintf("%s: there is no column %q%s", f.field, name, hint)
		}
	}
	return columns, mistake.Message
}

func nameColumns(columns []string) string {
	quoted := make([]string, len(columns))
	for i, name := range columns {
		quoted[i] = strconv.Quote(name)
	}
	return "column " + strings.Join(quoted, " or ")
}

// columnsAt lists the fields of row that the CUE at a position draws on, however indirectly.
func columnsAt(root string, at schema.Pos) (columns []string) {
	data, err := textfile.Read(filepath.Join(root, at.File), cuefile.MaxSourceBytes)
	if err != nil {
		return nil
	}
	file, err := cuefile.ParseCUE(at.File, data)
	if err != nil {
		return nil
	}
	visited := map[ast.Node]bool{}
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		if name, ok := columnOf(n); ok {
			if !slices.Contains(columns, name) {
				columns = append(columns, name)
			}
			return false
		}
		if ident, ok := n.(*ast.Ident); ok && ident.Node != nil && !visited[ident.Node] {
			visited[ident.Node] = true
			ast.Walk(ident.Node, visit, nil)
		}
		return true
	}
	parts := partsAt(file, at)
	for i, part := range parts {
		field, isField := part.(*ast.Field)
		switch {
		case isField && i > 0 && isFieldNamed(parts[i-1], "row"): // a constraint on a column
			name, _, _ := ast.LabelName(field.Label)
			return []string{name}
		case i == len(parts)-1 && !isFieldNamed(part, "task"):
			ast.Walk(part, visit, nil)
		}
	}
	return columns
}

// partsAt returns the fields, elements and clauses around a position, the outermost first.
func partsAt(file *ast.File, at schema.Pos) (parts []ast.Node) {
	elements := map[ast.Node]bool{}
	compare := func(p token.Pos) int { return slices.Compare([]int{p.Line(), p.Column()}, []int{at.Line, at.Column}) }
	ast.Walk(file, func(n ast.Node) bool {
		if compare(n.Pos()) > 0 || compare(n.End()) <= 0 {
			return true
		}
		switch n := n.(type) {
		case *ast.Field, *ast.LetClause, *ast.IfClause, *ast.ForClause:
			elements[n] = true
		case *ast.ListLit:
			for _, element := range n.Elts {
				elements[element] = true
			}
		}
		if elements[n] {
			parts = append(parts, n)
		}
		return true
	}, nil)
	return parts
}

func isFieldNamed(n ast.Node, name string) bool {
	field, ok := n.(*ast.Field)
	return ok && isNamed(field, name)
}

// columnOf returns the name in row.name or row["name"].
func columnOf(n ast.Node) (name string, ok bool) {
	var from ast.Expr
	var label ast.Label
	switch x := n.(type) {
	case *ast.SelectorExpr:
		from, label = x.X, x.Sel
	case *ast.IndexExpr:
		if literal, ok := x.Index.(*ast.BasicLit); ok {
			from, label = x.X, literal
		}
	}
	if ident, ok := from.(*ast.Ident); !ok || ident.Name != "row" {
		return "", false
	}
	name, _, err := ast.LabelName(label)
	return name, err == nil
}
