package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// cargoLink lies in the private /tmp, so it goes when its command ends.
const cargoLink = "/tmp/.cargo"

// withCargoHome has Cargo reach the .cargo in HOME, if there is one, by a path that is the
// same in every cell. Cargo compiles each crate again that it finds at a new path.
func (v *view) withCargoHome(env []string) []string {
	dir := ""
	for _, variable := range env {
		switch name, value, _ := strings.Cut(variable, "="); name {
		case "CARGO_HOME":
			return env
		case "HOME":
			dir = filepath.Join(value, ".cargo")
		}
	}
	if v == nil || !exists(dir) || os.Symlink(dir, cargoLink) != nil {
		return env
	}
	return append(slices.Clone(env), "CARGO_HOME="+cargoLink)
}
