package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// reportLimit is the target of each command that only reads and writes results.
const reportLimit = 2 * time.Second

func (b *bench) vet() {
	for _, l := range b.layouts() {
		b.tookUnder(fmt.Sprintf("`vet`, %s tasks %s", count(b.large), l.name), b.once(l.suite(b.large), "vet"), 5*time.Second)
	}
}

// reports merges a run's shards, and then reads and draws the report.
func (b *bench) reports() {
	dir, tasks := b.folders(b.large), count(b.large)+" tasks"
	merge := []string{"merge", "--format=json"}
	for _, shard := range []string{"1", "2"} {
		b.once(dir, "run", "--candidate=reference", jobs, "--format=json", "--shard="+shard+"/2")
		merge = append(merge, b.keepOutput("shard-"+shard+".json"))
	}
	b.tookUnder("`merge`, "+tasks+" in folders", b.once(dir, merge...), reportLimit)
	report := b.keepOutput("report.json")
	const inconclusive = 5 // three trials guard none of so many tasks, so each is listed
	compare := b.time(b.call(dir, "compare", report, report), inconclusive)
	b.expectPassed(b.large * trials)
	b.tookUnder("`compare`, "+tasks+", in their suite", compare, reportLimit)
	alone := b.time(b.call(b.dir, "compare", report, report), inconclusive)
	b.tookUnder("`compare`, "+tasks+", with no suite", alone, reportLimit)
	for _, format := range []string{"table", "json", "markdown", "github", "junit", "html"} {
		b.tookUnder(fmt.Sprintf("`show --format %s`, %s", format, tasks), b.once(dir, "show", report, "--format", format), reportLimit)
	}
}

func (b *bench) imports() {
	for _, format := range []struct{ name, header, row string }{
		{"csv", "task,passed\n", "%s,%t\n"},
		{"jsonl", "", `{"task": %q, "passed": %t}` + "\n"},
	} {
		rows := lines(b.large*trials, func(i int) string { return fmt.Sprintf(format.row, taskID(i/trials), i%7 != 0) })
		file := b.write(format.header+strings.Join(rows, ""), b.dir, "results."+format.name)
		b.tookUnder(fmt.Sprintf("`import`, %s tasks as %s", count(b.large), format.name), b.once(b.dir, "import", file, "--output=imported.json"), reportLimit)
	}
}

func (b *bench) otherCommands() {
	for _, n := range []int{b.small, b.standard} {
		dir, tasks := b.folders(n), count(n)+" tasks"
		b.took("`probe`, "+tasks, b.once(dir, "probe", jobs))
		b.took("`baseline update`, "+tasks, b.once(dir, "baseline", "update", jobs))
		b.took("`show` of a baseline, "+tasks, b.typical(b.repeats, dir, "show", "v1.0.0"))
		b.check(os.RemoveAll(filepath.Join(dir, "baselines")))
	}
	b.took("`init`, in a new folder", b.once(b.dir, "init", "-C", "new"))
	crowded := filepath.Join(b.dir, "crowded")
	for i := range b.files {
		b.write("", crowded, taskID(i))
	}
	b.took(fmt.Sprintf("`init`, among %s files", count(b.files)), b.once(crowded, "init"))
}
