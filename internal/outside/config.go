package outside

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"evalgate/schema"
)

// Config is what a tool's configuration says of the files that it uses. Paths are from the suite's folder.
type Config struct {
	Files   []string // the configuration itself
	Judging []string // the tests and assertions that it leads to
	Inputs  []string // what else it leads to, which may be the agent's

	agentKeys []string
}

// ReadConfig follows a harness's configuration. What cannot be read is left for the tool to complain of.
func ReadConfig(h *schema.Harness, root string) Config {
	switch h.Preset {
	case "promptfoo":
		return readPromptfooConfig(h.Args, root)
	case "harbor":
		return readHarborConfig(h.Args, root)
	}
	return Config{}
}

// WithoutAgent returns the text of one of Files, less the part that describes the agent if that can be told apart.
func (c Config) WithoutAgent(text []byte) []byte {
	var fields map[string]any
	if err := yaml.Unmarshal(text, &fields); err != nil {
		return text
	}
	before := len(fields)
	for _, key := range c.agentKeys {
		delete(fields, key)
	}
	rest, err := yaml.Marshal(fields)
	if err != nil || len(fields) == before {
		return text
	}
	return rest
}

// cutFlag returns the values of a flag, which has several names, and the other arguments.
// With many set, a flag takes every value up to the next flag.
func cutFlag(args []string, many bool, names ...string) (values, rest []string) {
	taking := false
	for _, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		switch {
		case slices.Contains(names, name):
			taking = !joined
			if joined {
				values = append(values, value)
			}
		case taking && !strings.HasPrefix(arg, "-"):
			values = append(values, arg)
			taking = many
		default:
			rest = append(rest, arg)
			taking = false
		}
	}
	return values, rest
}

// asLiteral keeps Python's fnmatch from reading a name as a glob.
var asLiteral = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// from returns where a path leads from a folder.
func from(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func writeJSON(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}
