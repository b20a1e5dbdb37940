package watch

import (
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"
)

// watchMany watches so many tasks, with a baseline, in a git repository.
func watchMany(b *testing.B, tasks int, o Options) *fixture {
	var ids []string
	for i := range tasks - 1 {
		ids = append(ids, fmt.Sprintf("t%04d", i))
	}
	f := newFixture(b, ids...)
	f.baseline("1.0.0")
	f.commit()
	o.Jobs = runtime.NumCPU()
	f.watch(o)
	f.ranNothing()
	return f
}

// BenchmarkSaveToVerdict times an edit of one task, with its probes and one sandboxed trial.
func BenchmarkSaveToVerdict(b *testing.B) {
	for _, tasks := range []int{5, 1000} {
		b.Run(fmt.Sprint(tasks), func(b *testing.B) {
			f := watchMany(b, tasks, Options{})
			var took []time.Duration
			for b.Loop() {
				start := time.Now()
				if len(took)%2 == 0 {
					f.ranNothing()
				} else {
					f.save("tasks/z/buggy/out", fmt.Sprint("broken ", len(took)))
					f.verdict("changed: z")
					f.ran(1, "z")
				}
				took = append(took, time.Since(start))
			}
			slices.Sort(took)
			b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
			b.ReportMetric(took[len(took)-1].Seconds()*1000, "max-ms")
		})
	}
}

// BenchmarkSaveAmongInlineTasks is the same with 1,000 tasks declared in the suite's file.
func BenchmarkSaveAmongInlineTasks(b *testing.B) {
	f := newFixture(b)
	f.write("evalgate.cue", suiteCUE(ownFolder, `for a in _n for b in _n for c in _n {tasks: "t\(a)\(b)\(c)": {`+taskCUE("ok")+"}}", "_n: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"))
	f.baseline("1.0.0")
	f.commit()
	f.watch(Options{Jobs: runtime.NumCPU()})
	f.ranNothing()
	for b.Loop() {
		f.ranNothing()
	}
}

// BenchmarkIdle reports the share of one core that the process uses between edits.
func BenchmarkIdle(b *testing.B) {
	for name, poll := range map[string]bool{"events": false, "poll": true} {
		b.Run(name, func(b *testing.B) {
			f := watchMany(b, 1000, Options{Poll: poll})
			used := func() time.Duration {
				var u syscall.Rusage
				f.must(syscall.Getrusage(syscall.RUSAGE_SELF, &u))
				return time.Duration(u.Utime.Nano() + u.Stime.Nano())
			}
			runtime.GC()
			before := used()
			for b.Loop() {
				time.Sleep(time.Second) // the span that is measured
			}
			b.ReportMetric(100*(used()-before).Seconds()/b.Elapsed().Seconds(), "%cpu")
		})
	}
}

// BenchmarkMemory reports the live heap and the goroutines after 50 edits and after 500 more.
// Every tenth edit is to the candidate, and replaces the sandbox.
func BenchmarkMemory(b *testing.B) {
	f := watchMany(b, 5, Options{})
	edit := func(times int, when string) {
		for i := range times {
			if i%10 == 0 {
				f.save("agent/run.sh", fmt.Sprintln(agent, "#", f.sentinels))
				f.verdict("the candidate changed")
				f.commands <- RerunFailures
				f.verdict("rerun")
				f.done, f.counted = nil, f.state.TrialsSpent
			} else {
				f.ranNothing()
			}
		}
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		b.ReportMetric(float64(stats.HeapAlloc)/1024, "KiB-"+when)
		b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines-"+when)
	}
	for b.Loop() {
		edit(50, "before")
		edit(500, "after")
	}
}
