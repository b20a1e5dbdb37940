package records

import (
	"encoding/json"
	"slices"
	"strings"

	"evalgate/internal/rawjson"
	"evalgate/internal/textfile"

	"go.yaml.in/yaml/v3"
)

// maxYAMLDepth stops an alias that leads back to itself.
const maxYAMLDepth = 100

// readYAML reads a list of mappings, or one mapping in each of several documents.
func (t *Table) readYAML(data []byte) error {
	documents, err := textfile.YAML(data)
	if err != nil {
		return err
	}
	documents = slices.DeleteFunc(documents, func(top *yaml.Node) bool { return top.ShortTag() == "!!null" })
	var rows []*yaml.Node
	for _, top := range documents {
		switch {
		case top.Kind == yaml.SequenceNode:
			rows = append(rows, top.Content...)
		case len(documents) == 1:
			return errNoList
		default:
			rows = append(rows, top)
		}
	}
	w := yamlWriter{budget: maxTableBytes}
	for _, row := range rows {
		object := w.value(row, 0)
		if w.err != nil {
			return w.err
		}
		if err := t.add(row.Line, object); err != nil {
			return err
		}
	}
	return nil
}

// A yamlWriter turns YAML into JSON. What JSON cannot spell the same way, such
// as 007 or a date, stays the text that was written.
type yamlWriter struct {
	budget int // the bytes that aliases may still grow to
	err    error
}

// spend accounts for a node, and reports whether to go on.
func (w *yamlWriter) spend(n *yaml.Node, depth int) bool {
	const perNode = 16
	w.budget -= len(n.Value) + perNode
	if w.err == nil && (w.budget < 0 || depth > maxYAMLDepth) {
		w.err = errorAt(n.Line, "it nests too deep, or its aliases grow too large; write the rows out")
	}
	return w.err == nil
}

func (w *yamlWriter) value(n *yaml.Node, depth int) []byte {
	if !w.spend(n, depth) {
		return nil
	}
	switch n.Kind {
	case yaml.AliasNode:
		return w.value(n.Alias, depth+1)
	case yaml.MappingNode:
		return rawjson.Object(w.members(n, depth, map[string]bool{}))
	case yaml.SequenceNode:
		var items [][]byte
		for _, item := range n.Content {
			items = append(items, w.value(item, depth+1))
		}
		return rawjson.Array(items)
	}
	switch n.ShortTag() {
	case "!!null":
		return []byte("null")
	case "!!bool", "!!int", "!!float":
		literal := []byte(strings.ToLower(n.Value))
		if json.Valid(literal) {
			return literal
		}
	}
	return rawjson.Quote(n.Value)
}

// members returns the fields of a mapping, or of those that << merges, that are not yet taken.
func (w *yamlWriter) members(n *yaml.Node, depth int, taken map[string]bool) (members [][]byte) {
	if !w.spend(n, depth) {
		return nil
	}
	var merged []*yaml.Node
	switch n.Kind {
	case yaml.AliasNode:
		merged = append(merged, n.Alias)
	case yaml.SequenceNode:
		merged = n.Content
	}
	own := map[string]bool{}
	for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
		key, value := n.Content[i], n.Content[i+1]
		switch {
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case own[key.Value]:
			w.err = errorAt(key.Line, "the field %q is given twice; remove one, or start a new row with -", key.Value)
		case !taken[key.Value] && w.spend(key, depth):
			members = append(members, rawjson.Member(key.Value, w.value(value, depth+1)))
		}
		own[key.Value], taken[key.Value] = true, true
	}
	for _, other := range merged {
		members = append(members, w.members(other, depth+1, taken)...)
	}
	return members
}
