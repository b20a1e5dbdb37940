package load

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"evalgate/schema"
)

const harborRemedy = "; remove it, or move the task out of " + schema.TasksDir + "/"

// harborConfig is every key of a task.toml that is known. Those of type any
// are free-form, have several types, or are known only to be refused when set.
type harborConfig struct {
	Version       string         `toml:"version"`
	SchemaVersion string         `toml:"schema_version"`
	Source        string         `toml:"source"`
	Task          map[string]any `toml:"task"`
	Metadata      map[string]any `toml:"metadata"`
	Steps         []any          `toml:"steps"`
	Artifacts     []any          `toml:"artifacts"`

	Agent struct {
		TimeoutSec *float64 `toml:"timeout_sec"`
		User       any      `toml:"user"`
	} `toml:"agent"`
	Verifier struct {
		TimeoutSec      *float64          `toml:"timeout_sec"`
		User            any               `toml:"user"`
		Env             map[string]string `toml:"env"`
		EnvironmentMode string            `toml:"environment_mode"`
		Collect         []any             `toml:"collect"`
	} `toml:"verifier"`
	Solution struct {
		Env map[string]string `toml:"env"`
	} `toml:"solution"`
	Environment struct {
		BuildTimeoutSec *float64          `toml:"build_timeout_sec"`
		DockerImage     string            `toml:"docker_image"`
		Workdir         string            `toml:"workdir"`
		Env             map[string]string `toml:"env"`
		CPUs            *float64          `toml:"cpus"`
		Memory          string            `toml:"memory"`
		MemoryMB        *float64          `toml:"memory_mb"`
		Storage         string            `toml:"storage"`
		StorageMB       *float64          `toml:"storage_mb"`
		AllowInternet   *bool             `toml:"allow_internet"`
		NetworkMode     string            `toml:"network_mode"`
		AllowedHosts    []any             `toml:"allowed_hosts"`
		GPUs            int               `toml:"gpus"`
		GPUTypes        []any             `toml:"gpu_types"`
		SkillsDir       string            `toml:"skills_dir"`
		MCPServers      []any             `toml:"mcp_servers"`
		Healthcheck     any               `toml:"healthcheck"`
	} `toml:"environment"`
}

// readHarborConfig also returns, as canonical JSON, the keys that affect a trial.
func (t *taskLoader) readHarborConfig(source string) (c harborConfig, authored []byte, ok bool) {
	at := func(e *toml.DecodeError) schema.Pos {
		line, column := e.Position()
		return schema.Pos{File: t.Fallback.File, Line: line, Column: column}
	}
	err := toml.NewDecoder(strings.NewReader(source)).DisallowUnknownFields().Decode(&c)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		for _, e := range unknown.Errors {
			t.Addf(at(&e), "%s is not supported%s", strings.Join(e.Key(), "."), harborRemedy)
		}
	} else if e, ok := errors.AsType[*toml.DecodeError](err); ok {
		t.Addf(at(e), "%v", e)
		return c, nil, false
	} else if err != nil {
		t.Addf(t.Fallback, "%v", err)
		return c, nil, false
	}
	t.refuseHarborFeatures(c)
	t.checkHarborValues(c)
	var keys struct{ Agent, Verifier, Solution, Environment map[string]any }
	if err = toml.Unmarshal([]byte(source), &keys); err == nil {
		authored, err = json.Marshal(keys)
	}
	if err != nil {
		t.Addf(t.Fallback, "%v", err)
	}
	return c, authored, true
}

func (t *taskLoader) refuseHarborFeatures(c harborConfig) {
	env, version := c.Environment, cmp.Or(c.SchemaVersion, c.Version, "1.0")
	for feature, used := range map[string]bool{
		"steps":                     len(c.Steps) > 0,
		"artifacts":                 len(c.Artifacts) > 0,
		"verifier.collect":          len(c.Verifier.Collect) > 0,
		"environment.gpus":          env.GPUs != 0,
		"environment.gpu_types":     len(env.GPUTypes) > 0,
		"environment.allowed_hosts": len(env.AllowedHosts) > 0,
		"environment.skills_dir":    env.SkillsDir != "",
		"environment.mcp_servers":   len(env.MCPServers) > 0,
		"environment.healthcheck":   env.Healthcheck != nil,

		fmt.Sprintf("version %q", version):                                      !strings.HasPrefix(version+".", "1."),
		fmt.Sprintf("environment.network_mode %q", env.NetworkMode):             env.NetworkMode != "no-network" && cmp.Or(env.NetworkMode, "public") != "public",
		fmt.Sprintf("verifier.environment_mode %q", c.Verifier.EnvironmentMode): cmp.Or(c.Verifier.EnvironmentMode, "shared") != "shared",
	} {
		if used {
			t.Addf(t.Fallback, "%s is not supported%s", feature, harborRemedy)
		}
	}
}

func (t *taskLoader) checkHarborValues(c harborConfig) {
	env := c.Environment
	for table, variables := range map[string]map[string]string{"environment": env.Env, "verifier": c.Verifier.Env, "solution": c.Solution.Env} {
		for name, value := range variables {
			if !variableName.MatchString(name) {
				t.Addf(t.Fallback, "%s.env: %q is not a variable's name; rename it", table, name)
			} else if strings.Contains(value, "${") {
				t.Addf(t.Fallback, "%s.env.%s: taking a value from the host's environment is not supported, "+
					"since a task gets no secrets; write the value out", table, name)
			}
		}
	}
	if env.Workdir != "" && !path.IsAbs(env.Workdir) {
		t.Addf(t.Fallback, "environment.workdir: invalid value %q (want an absolute path)", env.Workdir)
	}
	if env.AllowInternet != nil && env.NetworkMode != "" && *env.AllowInternet == (env.NetworkMode == "no-network") {
		t.Addf(t.Fallback, "environment.allow_internet and network_mode disagree; remove one")
	}
}

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	harborUnits  = map[string]float64{"K": 1.0 / 1024, "M": 1, "G": 1024}
)

// harborAmount returns a key's value, which must be above zero, or else its default.
func (t *taskLoader) harborAmount(key string, value *float64, otherwise float64) float64 {
	if value == nil {
		return otherwise
	}
	if inRange := *value > 0 && *value <= 1e9; !inRange {
		t.Addf(t.Fallback, "%s: invalid value %v (want a number above 0, up to 1e9)", key, *value)
	}
	return *value
}

// harborSize returns in MiB a size that is given as key, such as "4G", or as key_mb.
func (t *taskLoader) harborSize(key, size string, mb *float64, otherwise float64) int64 {
	if size == "" {
		return int64(t.harborAmount(key+"_mb", mb, otherwise))
	}
	number, err := strconv.ParseFloat(size[:len(size)-1], 64)
	number *= harborUnits[strings.ToUpper(size[len(size)-1:])]
	if err != nil || number < 1 || mb != nil && *mb != number {
		t.Addf(t.Fallback, "%s: invalid value %q (want a size such as \"4G\", and no %[1]s_mb that differs)", key, size)
	}
	return int64(t.harborAmount(key, new(max(number, 1)), 0))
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
