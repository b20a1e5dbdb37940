package container

import (
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// A limit is one that an engine may be unable to enforce, by its name in a notice.
type limit string

const (
	limitCPUs      limit = "CPUs"
	limitMemory    limit = "memory"
	limitSwap      limit = "swap"
	limitProcesses limit = "processes"
)

// info is what an engine says of itself.
type info struct {
	// Docker
	SecurityOptions, ServerErrors                  []string
	CgroupDriver                                   string
	CPUCfsQuota, MemoryLimit, SwapLimit, PidsLimit bool

	Host *struct { // podman
		CgroupVersion     string
		CgroupControllers []string
		Security          struct{ Rootless bool }
	}
}

// learn goes by the engine's answer, since a program named docker may be podman.
func (r *Runtime) learn(i info) {
	r.Name, r.Rootless = "docker", slices.Contains(i.SecurityOptions, "name=rootless")
	r.NoCgroups = i.CgroupDriver == "none"
	can := map[limit]bool{
		limitCPUs: i.CPUCfsQuota, limitMemory: i.MemoryLimit, limitSwap: i.SwapLimit, limitProcesses: i.PidsLimit,
	}
	if i.Host != nil {
		r.Name, r.Rootless = "podman", i.Host.Security.Rootless
		r.NoCgroups = r.Rootless && i.Host.CgroupVersion == "v1"
		has := func(controller string) bool { return slices.Contains(i.Host.CgroupControllers, controller) }
		can = map[limit]bool{
			limitCPUs: has("cpu"), limitMemory: has("memory"), limitSwap: has("memory"), limitProcesses: has("pids"),
		}
	}
	for _, l := range []limit{limitCPUs, limitMemory, limitSwap, limitProcesses} {
		if r.NoCgroups || !can[l] {
			r.unenforced = append(r.unenforced, l)
		}
	}
}

// Unenforced says which limits the engine cannot enforce, and the remedy. It is "" if there are none.
func (r *Runtime) Unenforced() string {
	if len(r.unenforced) == 0 {
		return ""
	}
	var names []string
	for _, l := range r.unenforced {
		names = append(names, string(l))
	}
	remedy := "turn their cgroup controllers on in the kernel"
	if r.Rootless {
		remedy = "a rootless engine needs cgroups v2, with their controllers delegated to your user"
	}
	return fmt.Sprintf("%s cannot limit a container's %s here, so trials run without that limit; %s",
		r.Name, strings.Join(names, ", "), remedy)
}

// limitFlags leaves out what the engine cannot enforce, which it might refuse.
func (c *cell) limitFlags() (flags []string) {
	add := func(l limit, flag, value string) {
		if !slices.Contains(c.runtime.unenforced, l) {
			flags = append(flags, flag, value)
		}
	}
	memory := fmt.Sprint(c.MemoryMB, "m")
	if c.CPUs > 0 {
		add(limitCPUs, "--cpus", fmt.Sprint(min(c.CPUs, float64(runtime.NumCPU()))))
	}
	add(limitProcesses, "--pids-limit", strconv.Itoa(c.Processes))
	if c.MemoryMB > 0 && !slices.Contains(c.runtime.unenforced, limitMemory) {
		flags = append(flags, "--memory", memory)
		add(limitSwap, "--memory-swap", memory)
	}
	return flags
}
