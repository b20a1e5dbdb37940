package sandbox

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"
)

// Fields of a stat file in /proc, counted from the one after the name.
const (
	statState   = 0
	statTimes   = 11 // user and system, then the same of reaped children
	statThreads = 17
)

const statTick = 10 * time.Millisecond

// stat returns the fields of a process or a thread; nil if it has gone.
func stat(dir string) []string {
	data, _ := os.ReadFile(dir + "/stat")
	fields := strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	if len(fields) <= statThreads {
		return nil
	}
	return fields
}

// measureLoad looks at the processes under this one.
func measureLoad() (l load) {
	for _, pid := range descendants() {
		dir := "/proc/" + strconv.Itoa(pid)
		fields := stat(dir)
		if fields == nil {
			continue
		}
		for _, field := range fields[statTimes : statTimes+4] {
			ticks, _ := strconv.Atoi(field)
			l.cpu += time.Duration(ticks) * statTick
		}
		if fields[statThreads] != "1" {
			l.runnable += runnableThreads(dir)
		} else if fields[statState] == "R" {
			l.runnable++
		}
	}
	return l
}

func runnableThreads(dir string) (n int) {
	threads, _ := os.ReadDir(dir + "/task")
	for _, thread := range threads {
		fields := stat(dir + "/task/" + thread.Name())
		if fields != nil && fields[statState] == "R" {
			n++
		}
	}
	return n
}
