package sandbox

import (
	"slices"
	"strings"
)

// Abilities say what a sandbox can offer its commands on this machine.
type Abilities struct {
	Backend  string   // recorded in reports; "" if the sandbox has only one way of working
	Loopback bool     // a private one, which Ports reaches
	Lacks    []string // what commands go without
	Remedy   string   // for that, if there is one
}

// AbilitiesOf describes a sandbox in which a cell has been opened.
func AbilitiesOf(box Sandbox) Abilities {
	if able, ok := box.(interface{ abilities() Abilities }); ok {
		return able.abilities()
	}
	return Abilities{}
}

// withJavaTemp points Java at TMPDIR, where it would use a /tmp that is closed.
func withJavaTemp(env []string) []string {
	const name = "JAVA_TOOL_OPTIONS="
	option, own := "", ""
	for _, variable := range env {
		if dir, ok := strings.CutPrefix(variable, "TMPDIR="); ok {
			option = `-Djava.io.tmpdir="` + dir + `"`
		} else if options, ok := strings.CutPrefix(variable, name); ok {
			own = " " + options
		}
	}
	if option == "" {
		return env
	}
	env = slices.DeleteFunc(slices.Clone(env), func(variable string) bool { return strings.HasPrefix(variable, name) })
	return append(env, name+option+own)
}
