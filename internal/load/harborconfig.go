package load

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"evalgate/schema"
)

const harborRemedy = " is not supported; let Harbor run the task, with `harness: preset: \"harbor\"`, " +
	"or move it out of " + schema.TasksDir + "/"

// harborConfig is the keys of a task.toml that are read, or refused when set. The rest are ignored, as Harbor
// ignores them. Those of type any are free-form or have several types: Harbor takes a number in quotes too.
type harborConfig struct {
	Version       any   `toml:"version"`
	SchemaVersion any   `toml:"schema_version"`
	Source        any   `toml:"source"`
	Task          any   `toml:"task"`
	Steps         []any `toml:"steps"`

	Metadata map[string]any `toml:"metadata"`

	Agent    harborPhase `toml:"agent"`
	Verifier struct {
		harborPhase
		Env             map[string]string `toml:"env"`
		EnvironmentMode string            `toml:"environment_mode"`
		Environment     *struct{}         `toml:"environment"`
		Collect         []any             `toml:"collect"`
	} `toml:"verifier"`
	Solution struct {
		Env map[string]string `toml:"env"`
	} `toml:"solution"`
	Environment struct {
		harborNetwork
		AllowInternet   *bool             `toml:"allow_internet"`
		BuildTimeoutSec any               `toml:"build_timeout_sec"`
		DockerImage     string            `toml:"docker_image"`
		OS              string            `toml:"os"`
		Workdir         string            `toml:"workdir"`
		Env             map[string]string `toml:"env"`
		CPUs            any               `toml:"cpus"`
		Memory          any               `toml:"memory"`
		MemoryMB        any               `toml:"memory_mb"`
		Storage         any               `toml:"storage"`
		StorageMB       any               `toml:"storage_mb"`
		GPUs            any               `toml:"gpus"`
		GPUTypes        []any             `toml:"gpu_types"` // means nothing without gpus
		TPU             any               `toml:"tpu"`
		SkillsDir       string            `toml:"skills_dir"`
		MCPServers      []any             `toml:"mcp_servers"`
		Healthcheck     any               `toml:"healthcheck"`
	} `toml:"environment"`
}

type harborPhase struct {
	harborNetwork
	TimeoutSec any `toml:"timeout_sec"`
	User       any `toml:"user"`
}

type harborNetwork struct {
	NetworkMode  string `toml:"network_mode"`
	AllowedHosts []any  `toml:"allowed_hosts"`
}

// Values of network_mode.
const (
	harborOnline    = "public"
	harborOffline   = "no-network"
	harborAllowlist = "allowlist"
)

// readHarborConfig also returns, as canonical JSON, the keys that affect a trial.
func (t *taskLoader) readHarborConfig(source string) (c harborConfig, authored []byte, ok bool) {
	keys := map[string]any{}
	var tables struct{ Agent, Verifier, Solution, Environment map[string]any }
	data := []byte(source)
	err := cmp.Or(toml.Unmarshal(data, &c), toml.Unmarshal(data, &keys), toml.Unmarshal(data, &tables))
	if err == nil {
		maps.Copy(keys, map[string]any{ // so that what is dropped is dropped from tables
			"agent": tables.Agent, "verifier": tables.Verifier, "solution": tables.Solution, "environment": tables.Environment,
		})
		t.dropUnread(keys, reflect.TypeOf(c), "")
		authored, err = json.Marshal(tables)
	}
	if err != nil {
		at := t.Fallback
		if e, ok := errors.AsType[*toml.DecodeError](err); ok {
			at.Line, at.Column = e.Position()
		}
		t.Addf(at, "%v", err)
	}
	return c, authored, err == nil
}

// dropUnread removes the keys of table that no field of the struct stands for, and lists them as ignored.
func (t *taskLoader) dropUnread(table map[string]any, config reflect.Type, prefix string) {
	fields := reflect.VisibleFields(config)
	for key, value := range table {
		i := slices.IndexFunc(fields, func(f reflect.StructField) bool {
			return !f.Anonymous && strings.EqualFold(f.Tag.Get("toml"), key) // as the decoder matches them
		})
		inner, _ := value.(map[string]any)
		list, isList := value.([]any)
		switch {
		case i < 0 && isList && len(list) == 0: // Harbor writes `artifacts = []` in each new task
			delete(table, key)
		case i < 0:
			delete(table, key)
			t.ignoref("%s%s", prefix, key)
		case fields[i].Type.Kind() == reflect.Struct:
			t.dropUnread(inner, fields[i].Type, prefix+key+".")
		}
	}
}

// refuseHarborFeatures reports whether the task asks for something without which its result could differ.
func (t *taskLoader) refuseHarborFeatures(c harborConfig) (refused bool) {
	env, verifier := c.Environment, c.Verifier
	features := map[string]bool{
		"steps":                   len(c.Steps) > 0,
		"verifier.collect":        len(verifier.Collect) > 0,
		"verifier.environment":    verifier.Environment != nil,
		"environment.gpus":        env.GPUs != nil && fmt.Sprint(env.GPUs) != "0",
		"environment.tpu":         env.TPU != nil,
		"environment.skills_dir":  env.SkillsDir != "",
		"environment.mcp_servers": len(env.MCPServers) > 0,
		"environment.healthcheck": env.Healthcheck != nil,
	}
	only := func(key, value, honoured string) {
		features[fmt.Sprintf("%s %q", key, value)] = value != "" && value != honoured
	}
	only("environment.os", strings.ToLower(env.OS), "linux")
	if verifier.Environment == nil {
		only("verifier.environment_mode", verifier.EnvironmentMode, "shared")
	}
	for table, network := range map[string]harborNetwork{
		"environment": env.harborNetwork, "agent": c.Agent.harborNetwork, "verifier": verifier.harborNetwork,
	} {
		switch mode := network.NetworkMode; {
		case mode == harborAllowlist:
			features[fmt.Sprintf("%s.network_mode %q", table, mode)] = true
		case len(network.AllowedHosts) > 0:
			features[table+".allowed_hosts"] = true
		case mode != "" && mode != harborOnline && mode != harborOffline:
			t.Addf(t.Fallback, "%s.network_mode: invalid value %q (want %q or %q)", table, mode, harborOnline, harborOffline)
		}
	}
	unplugged := c.online(c.Agent) && !c.online(verifier.harborPhase)
	features["a network_mode that gives the agent the network but not the verifier"] = unplugged
	features["environment/"+harborCompose] = t.harborHas("environment", harborCompose)
	for _, feature := range slices.Sorted(maps.Keys(features)) {
		if features[feature] {
			t.Addf(t.Fallback, "%s%s", feature, harborRemedy)
			refused = true
		}
	}
	return refused
}

// online reports whether a phase has the network. Its mode wins over the environment's, then allow_internet.
func (c harborConfig) online(phase harborPhase) bool {
	mode := cmp.Or(phase.NetworkMode, c.Environment.NetworkMode)
	if mode == "" && c.Environment.AllowInternet != nil {
		return *c.Environment.AllowInternet
	}
	return mode != harborOffline
}

// harborVariables returns a table's env. A task gets nothing from the host, so ${NAME:-default} is its default.
func (t *taskLoader) harborVariables(table string, variables map[string]string) map[string]string {
	for name, value := range variables {
		template := harborTemplate.FindStringSubmatch(value)
		switch {
		case !variableName.MatchString(name):
			t.Addf(t.Fallback, "%s.env: %q is not a variable's name; rename it", table, name)
		case template == nil:
		case template[2] == "":
			t.Addf(t.Fallback, "%s.env.%s: taking a value from the host's environment%s", table, name, harborRemedy)
		default:
			variables[name] = strings.TrimPrefix(template[2], ":-")
			t.ignoref("the host's $%s (its default is used)", template[1])
		}
	}
	return variables
}

var (
	variableName   = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	harborTemplate = regexp.MustCompile(`^\$\{([^}:]+)(:-.*)?\}$`) // Harbor expands only a whole value
	harborUnits    = map[string]float64{"K": 1.0 / 1024, "M": 1, "G": 1024}
)

// harborMost is the largest amount that a key may have.
const harborMost = 1e9

// harborAmount returns a key's value, which must be above zero, or else its default.
func (t *taskLoader) harborAmount(key string, value any, otherwise float64) float64 {
	if value == nil {
		return otherwise
	}
	amount, err := strconv.ParseFloat(strings.TrimSpace(fmt.Sprint(value)), 64)
	inRange := amount > 0 && amount <= harborMost
	if err != nil || !inRange {
		t.Addf(t.Fallback, "%s: invalid value %v (want a number above 0, up to 1e9)", key, value)
	}
	return amount
}

// harborSize returns in MiB a size that is given as key, such as "4G", or as key_mb.
func (t *taskLoader) harborSize(key string, value, mb any, otherwise float64) int64 {
	inMB := t.harborAmount(key+"_mb", mb, otherwise)
	size, isText := value.(string)
	if value != nil && !isText {
		t.ignoref("%s (it has no unit)", key)
	}
	size = strings.TrimSpace(size)
	if size == "" {
		return int64(inMB)
	}
	number, err := strconv.ParseFloat(size[:len(size)-1], 64)
	number *= harborUnits[strings.ToUpper(size[len(size)-1:])]
	if err != nil || number < 1 || mb != nil && int64(inMB) != int64(number) {
		t.Addf(t.Fallback, "%s: invalid value %q (want a size such as \"4G\", and no %[1]s_mb that differs)", key, size)
	}
	return int64(t.harborAmount(key, max(number, 1), 0))
}

// harborUser returns a user that is given by name or number; "" for none.
func harborUser(user any) string {
	if user == nil {
		return ""
	}
	return fmt.Sprint(user)
}

func (c harborConfig) tags() (tags []string) {
	listed, _ := c.Metadata["tags"].([]any)
	for _, item := range listed {
		if tag, _ := item.(string); tag != "" {
			tags = append(tags, tag)
		}
	}
	return tags
}
