package verify

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"evalgate/internal/text"
	"evalgate/internal/textfile"
)

// decodeData returns data as JSON values, with its numbers exact.
func decodeData(format string, data []byte) (any, error) {
	data, err := text.Decode(data)
	if err != nil {
		return nil, err
	}
	if format == "yaml" {
		documents, err := textfile.YAML(data)
		if err == nil {
			return yamlStream(documents)
		}
		// JSON is YAML, but the parser lacks some of its escapes.
		if !json.Valid(data) {
			return nil, err
		}
	}
	return jsonschema.UnmarshalJSON(bytes.NewReader(data))
}

// yamlStream returns the one document, or a list of several.
func yamlStream(documents []*yaml.Node) (any, error) {
	r := yamlReader{expanding: map[*yaml.Node]bool{}}
	switch len(documents) {
	case 0:
		return nil, errors.New("it is empty")
	case 1:
		return r.value(documents[0])
	}
	return r.list(documents)
}

// maxAliased is how many values a file's aliases may stand for, all together.
const maxAliased = 1_000_000

// A yamlReader turns YAML into JSON values. The library's own conversion
// rounds numbers, rewrites dates and takes quadratic time over a mapping.
type yamlReader struct {
	expanding map[*yaml.Node]bool // the anchors whose aliases are being read
	aliased   int
}

func (r *yamlReader) value(n *yaml.Node) (any, error) {
	if len(r.expanding) > 0 {
		r.aliased++
	}
	if r.aliased > maxAliased {
		return nil, fmt.Errorf("its aliases stand for more than the limit of %d values", maxAliased)
	}
	switch n.Kind {
	case yaml.AliasNode:
		if r.expanding[n.Alias] {
			return nil, fmt.Errorf("line %d: the anchor %q contains itself", n.Line, n.Value)
		}
		r.expanding[n.Alias] = true
		defer delete(r.expanding, n.Alias)
		return r.value(n.Alias)
	case yaml.SequenceNode:
		return r.list(n.Content)
	case yaml.MappingNode:
		return r.mapping(n.Content)
	}
	return yamlScalar(n)
}

func (r *yamlReader) list(nodes []*yaml.Node) ([]any, error) {
	items := make([]any, len(nodes))
	for i, n := range nodes {
		item, err := r.value(n)
		if err != nil {
			return nil, err
		}
		items[i] = item
	}
	return items, nil
}

// mapping reads keys and values in turn.
func (r *yamlReader) mapping(nodes []*yaml.Node) (map[string]any, error) {
	items, err := r.list(nodes)
	if err != nil {
		return nil, err
	}
	fields := make(map[string]any, len(nodes)/2)
	var merged []any
	for i := 0; i < len(nodes); i += 2 {
		key, value := keyText(nodes[i], items[i]), items[i+1]
		if _, repeated := fields[key]; repeated {
			return nil, fmt.Errorf("line %d: the key %q is repeated", nodes[i].Line, key)
		}
		switch several, isList := value.([]any); {
		case nodes[i].ShortTag() != "!!merge":
			fields[key] = value
		case isList:
			merged = append(merged, several...)
		default:
			merged = append(merged, value)
		}
	}
	for _, source := range merged {
		defaults, ok := source.(map[string]any)
		if !ok {
			return nil, fmt.Errorf("line %d: << merges something that is not a mapping", nodes[0].Line)
		}
		for key, value := range defaults {
			if _, set := fields[key]; !set {
				fields[key] = value
			}
		}
	}
	return fields, nil
}

// keyText returns a key as a string: a number as it is written, and a collection as JSON.
func keyText(n *yaml.Node, key any) string {
	if s, ok := key.(string); ok {
		return s
	}
	if _, ok := key.(json.Number); ok && n.Kind == yaml.ScalarNode {
		return n.Value
	}
	encoded, _ := json.Marshal(key) // it is made of JSON values
	return string(encoded)
}

// infinity stands for .inf, which neither JSON nor CUE has: a number beyond every float64, and not a whole one.
var infinity = strings.Repeat("9", 310) + ".5"

var (
	yamlFloat   = regexp.MustCompile(`^(?:\+|(-))?0*(\d*)(?:\.(\d*))?([eE][-+]?\d+)?$`)
	leadingZero = regexp.MustCompile(`^[-+]?0\d+$`)
)

func yamlScalar(n *yaml.Node) (any, error) {
	digits := strings.ReplaceAll(n.Value, "_", "")
	switch n.ShortTag() {
	case "!!null":
		return nil, nil
	case "!!bool":
		var b bool
		err := n.Decode(&b)
		return b, err
	case "!!binary":
		return strings.Join(strings.Fields(n.Value), ""), nil
	case "!!int":
		if whole, ok := new(big.Int).SetString(digits, 0); ok {
			return json.Number(whole.String()), nil
		}
	case "!!float":
		if n.Style&yaml.TaggedStyle == 0 && leadingZero.MatchString(digits) { // such as a postcode, 08540
			return n.Value, nil
		}
		if number, ok := floatValue(digits); ok {
			return number, nil
		}
	default: // text, a date, or a tag of the application's own
		return n.Value, nil
	}
	return nil, fmt.Errorf("line %d: %q is not a %s", n.Line, n.Value, n.ShortTag())
}

func floatValue(written string) (value any, ok bool) {
	switch strings.ToLower(written) {
	case ".inf", "+.inf":
		return json.Number(infinity), true
	case "-.inf":
		return json.Number("-" + infinity), true
	case ".nan": // not a number, so that it meets no bound
		return ".nan", true
	}
	parts := yamlFloat.FindStringSubmatch(written)
	if parts == nil || !strings.ContainsAny(written, "0123456789") {
		return nil, false
	}
	sign, exponent := parts[1], parts[4]
	whole, fraction := cmp.Or(parts[2], "0"), cmp.Or(parts[3], "0")
	return json.Number(sign + whole + "." + fraction + exponent), true
}
