package container

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/text"
)

// Needs are the images that an engine is chosen for.
type Needs struct {
	Named []string // which nothing can stand in for
	Bases []string // of builds
	Built []string // which can be built again
}

// mostCompared bounds how many images of each kind an engine is asked for.
const mostCompared = 16

// FindRuntime returns the engine that EngineVariable names, or else, of those
// that answer, the one that has most of what is needed.
func FindRuntime(ctx context.Context, needs Needs) (*Runtime, error) {
	found, err := answering(ctx)
	if len(found) == 0 {
		return nil, err
	}
	if len(found) == 1 {
		return found[0], nil
	}
	chosen, other := found[0], found[1]
	podman, docker := chosen.holds(ctx, needs), other.holds(ctx, needs)
	// If all is still to be fetched, Docker is what Dockerfiles and short names are written for.
	if slices.Compare(docker, podman) > 0 || slices.Max(podman) == 0 {
		chosen, other = other, chosen
	}
	chosen.other = other
	return chosen, nil
}

// answering returns the engines that answer, podman first, and why the others do not.
func answering(ctx context.Context) (found []*Runtime, silent error) {
	names := []string{"podman", "docker"}
	if name := os.Getenv(EngineVariable); name != "" {
		names = []string{name}
	}
	for _, name := range names {
		path, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		r, err := NewRuntime(ctx, path)
		if err == nil {
			found = append(found, r)
		}
		silent = errors.Join(silent, err)
	}
	if len(found) == 0 && silent == nil {
		silent = fmt.Errorf("no container engine: %s is not on PATH; install podman or Docker, or name its program in %s",
			strings.Join(names, " or "), EngineVariable)
	}
	return found, silent
}

// holds counts the images of each kind that the engine has, the weightiest kind first.
func (r *Runtime) holds(ctx context.Context, needs Needs) []int {
	kinds := [][]string{needs.Named, needs.Bases, needs.Built}
	counts := make([]int, len(kinds))
	for kind, refs := range kinds {
		refs = slices.Compact(slices.Sorted(slices.Values(refs)))
		for _, ref := range refs[:min(len(refs), mostCompared)] {
			if r.has(ctx, ref) {
				counts[kind]++
			}
		}
	}
	return counts
}

func (r *Runtime) has(ctx context.Context, ref string) bool {
	_, err := r.Inspect(ctx, ref)
	return err == nil
}

// Elsewhere returns a line of advice for each image that only the engine that was passed over has.
func (r *Runtime) Elsewhere(ctx context.Context, refs ...string) (advice string) {
	for _, ref := range refs {
		if r.other != nil && !r.has(ctx, ref) && r.other.has(ctx, ref) {
			advice += fmt.Sprintf("\n%[1]s has %[3]q, but a run uses one engine, and %[2]s has others of the suite's images; "+
				"copy it with `%[1]s save %[4]s | %[2]s load`", r.other.Name, r.Name, ref, text.ShellWord(ref))
		}
	}
	return advice
}

var (
	fromLine = regexp.MustCompile(`(?im)^[\s\x{feff}]*FROM(?:\s+--\S+)*\s+(\S+)(?:[ \t]+AS[ \t]+(\S+))?`)
	argLine  = regexp.MustCompile(`(?im)^[\s\x{feff}]*ARG\s+(\w+)=["']?([^\s"']*)`)
)

// Bases returns the images that a Dockerfile starts from. It is a hint: only the engine reads the file in full.
func Bases(dockerfile string) (bases []string) {
	dockerfile = strings.NewReplacer("\\\r\n", "", "\\\n", "").Replace(dockerfile)
	defaults := map[string]string{}
	for _, arg := range slices.Backward(argLine.FindAllStringSubmatch(dockerfile, -1)) {
		defaults[arg[1]] = arg[2]
	}
	stages := []string{"scratch"}
	for _, from := range fromLine.FindAllStringSubmatch(dockerfile, -1) {
		base := os.Expand(from[1], func(name string) string { return defaults[name] })
		if !slices.Contains(stages, strings.ToLower(base)) {
			bases = append(bases, base)
		}
		stages = append(stages, strings.ToLower(from[2]))
	}
	return bases
}
