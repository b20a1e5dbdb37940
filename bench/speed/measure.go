package main

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// usage is what a command took, together with the processes that it waited for.
type usage struct {
	wall, cpu time.Duration
	peak      int64 // the largest process's resident bytes
}

// per divides the times among n.
func (u usage) per(n int) usage {
	return usage{u.wall / time.Duration(n), u.cpu / time.Duration(n), u.peak}
}

// less takes away the times of a part.
func (u usage) less(part usage) usage {
	return usage{u.wall - part.wall, u.cpu - part.cpu, u.peak}
}

// time runs cmd, which must exit 0 or with one of the codes. Its output goes to a file.
func (b *bench) time(cmd *exec.Cmd, codes ...int) usage {
	if b.err != nil {
		return usage{}
	}
	stdout, err := os.Create(b.lastOutput())
	if b.check(err); err != nil {
		return usage{}
	}
	defer stdout.Close()
	var stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	start := time.Now()
	err = cmd.Run()
	wall := time.Since(start)
	if err != nil && !slices.Contains(codes, cmd.ProcessState.ExitCode()) {
		printed, _ := os.ReadFile(b.lastOutput())
		b.check(fmt.Errorf("%v: %w\n%s%s", cmd, err, tail(printed), tail(stderr.Bytes())))
		return usage{}
	}
	state := cmd.ProcessState
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	return usage{wall, state.UserTime() + state.SystemTime(), peak}
}

func tail(output []byte) []byte { return output[max(0, len(output)-2000):] }

func (b *bench) lastOutput() string { return filepath.Join(b.dir, "stdout") }

// keepOutput moves what the last command printed to a file, and returns its path.
func (b *bench) keepOutput(name string) string {
	name = filepath.Join(b.dir, name)
	b.check(os.Rename(b.lastOutput(), name))
	return name
}

func command(dir, program string, args ...string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	cmd.Dir = dir
	return cmd
}

// call is evalgate in dir, with a cache that starts empty and goes with the benchmark.
func (b *bench) call(dir string, args ...string) *exec.Cmd {
	cmd := command(dir, b.evalgate, args...)
	cmd.Env = append(cmd.Environ(), "XDG_CACHE_HOME="+filepath.Join(b.dir, "cache"))
	return cmd
}

// once times evalgate in dir.
func (b *bench) once(dir string, args ...string) usage {
	return b.time(b.call(dir, args...))
}

// typical is the median of n times once.
func (b *bench) typical(n int, dir string, args ...string) usage {
	return repeat(n, func() usage { return b.once(dir, args...) })
}

func repeat(n int, measure func() usage) usage {
	all := make([]usage, n)
	for i := range all {
		all[i] = measure()
	}
	return median(all)
}

// alternate measures two things by turns, so that a change in the machine's load falls on both.
func alternate(n int, first, second func() usage) (usage, usage) {
	var firsts, seconds []usage
	for range n {
		firsts, seconds = append(firsts, first()), append(seconds, second())
	}
	return median(firsts), median(seconds)
}

// median has the middle wall time, the middle CPU time and the highest peak.
func median(all []usage) (m usage) {
	slices.SortFunc(all, func(a, b usage) int { return cmp.Compare(a.wall, b.wall) })
	m.wall = all[len(all)/2].wall
	slices.SortFunc(all, func(a, b usage) int { return cmp.Compare(a.cpu, b.cpu) })
	m.cpu = all[len(all)/2].cpu
	for _, u := range all {
		m.peak = max(m.peak, u.peak)
	}
	return m
}
