package harness

import (
	"os"
	"strings"
)

// variables returns fixed values, with their folders filled in, and then the secrets that are set.
func variables(fixed map[string]string, secrets []string, home, tmp, root string) (env []string) {
	folders := strings.NewReplacer("$HOME", home, "$TMPDIR", tmp, "$EVALGATE_ROOT", root)
	for name, value := range fixed {
		if value != "" {
			env = append(env, name+"="+folders.Replace(value))
		}
	}
	return append(env, passedOn(secrets)...)
}

// passedOn returns those of the named variables that are set.
func passedOn(names []string) (env []string) {
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
