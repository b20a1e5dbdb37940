package runner

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/load"
	"evalgate/internal/progress"
	"evalgate/internal/reportfile"
	"evalgate/internal/shard"
	"evalgate/internal/slowtest"
	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/schema"
)

const shardedSuite = `
import "list"
suite:   "sharded"
sandbox: "none"
candidates: mine: run: "exit 75" // every trial comes from the outcomes
gate: probes: []
gate: tasks: t1: quarantine: "flaky"
gate: tags: odd: min_pass_rate: 0.3
tasks: {for i in list.Range(0, 12, 1) {"t\(i)": {
	goal: "Write it."
	if mod(i, 2) == 1 {tags: ["odd"]}
	if mod(i, 5) == 0 {trials: 5}
	expected: files: f: "ok"
	verifiers: [{kind: "file_equals", path: "f"}]
}}}`

// outcomes are what each task's trials would come to, by trial number.
type outcomes map[string][]schema.Sample

func drawOutcomes(rng *rand.Rand, rates map[string]float64, declared float64) outcomes {
	all := outcomes{}
	for i := range len(rates) {
		id := fmt.Sprint("t", i)
		slowness := 1000 * rng.ExpFloat64()
		for index := range 400 {
			s := schema.Sample{Index: index, LatencyMS: float64(int(slowness * (1 + rng.Float64()))), Cost: new(float64(rng.IntN(9)))}
			if s.Passed = rng.Float64() < rates[id]; !s.Passed {
				s.Detail, s.Error = "wrong", rng.Float64() < declared
				s.Declared = s.Error
			}
			all[id] = append(all[id], s)
		}
	}
	return all
}

// A command runs under a config, and returns all that it came to.
type command struct {
	path []string
	run  func(Config) (*baseline.Update, error)
}

// A scripted site has outcomes in place of the trials that it would make, so
// that the real loop asks for them and no process is started.
type scripted struct {
	Site
	all outcomes
}

func (s scripted) Source(trial.Source) trial.Source {
	return s.Site.Source(trial.Answer{AtOnce: 2, Make: func(_ context.Context, q trial.Request) (trial.Record, error) {
		return trial.Record{TaskID: q.Task.ID, Sample: s.all[q.Task.ID][q.Index], Replayed: true}, nil
	}})
}

func (c command) withOutcomes(t *testing.T, config Config, all outcomes) *baseline.Update {
	t.Helper()
	if config.Site == nil {
		config.Site = whole{}
	}
	config.Site = scripted{config.Site, all}
	result, err := c.run(config)
	must(t, err)
	return result
}

// shards runs every shard, and returns the parts in a random order.
func (c command) shards(t *testing.T, rng *rand.Rand, config Config, all outcomes, of int) (parts []*shard.Part) {
	t.Helper()
	for _, i := range rng.Perm(of) {
		part := shard.New(shard.Spec{Index: i + 1, Of: of}, c.path, nil)
		config.Site = part
		if result := c.withOutcomes(t, config, all); result.Verdict == gate.Pass || result.Written {
			t.Fatalf("shard %v of %v gave %q, written %t", part.Spec, c.path, result.Verdict, result.Written)
		}
		parts = append(parts, part)
	}
	return parts
}

// merge joins the parts as they are read from their files. With rest, it may finish their work.
func (c command) merge(
	t *testing.T, config Config, parts []*shard.Part, rest outcomes,
) (_ *baseline.Update, err error) {
	t.Helper()
	read, name := make([]*shard.Part, len(parts)), filepath.Join(t.TempDir(), "shard.json")
	for i, p := range parts {
		var data strings.Builder
		must(t, p.Seal())
		must(t, reportfile.WriteJSON(&data, struct{ Shard *shard.Part }{p}))
		must(t, os.WriteFile(name, []byte(data.String()), 0o644))
		read[i], err = shard.Read(name)
		must(t, err)
	}
	joined, err := shard.Join(read)
	must(t, err)
	joined.Finish = rest != nil
	config.Site = scripted{joined, rest}
	return c.run(config)
}

func commands(t *testing.T) (run, gating, update command) {
	return command{[]string{"run"}, func(c Config) (*baseline.Update, error) {
			result, err := c.Run(t.Context(), RunOptions{})
			return &baseline.Update{Decision: &gate.Decision{Report: result.Report}}, err
		}}, command{[]string{"gate"}, func(c Config) (*baseline.Update, error) {
			result, err := c.Gate(t.Context(), GateOptions{})
			return &baseline.Update{Decision: result.Decision}, err
		}}, command{[]string{"baseline", "update"}, func(c Config) (*baseline.Update, error) {
			return c.UpdateBaseline(t.Context(), UpdateOptions{DryRun: true})
		}}
}

func shardedConfig(t *testing.T) Config {
	root := t.TempDir()
	must(t, os.WriteFile(filepath.Join(root, schema.SuiteFile), []byte(shardedSuite), 0o644))
	suite, err := (&load.Loader{Root: root, Check: verify.Check}).Load()
	must(t, err)
	return Config{Suite: suite, Candidate: suite.Candidates["mine"], Jobs: 1, Version: "test", Progress: progress.Reporter{Out: io.Discard}}
}

// recordBaseline draws the tasks' rates, and makes a baseline of them the only one.
func recordBaseline(t *testing.T, rng *rand.Rand, config Config) map[string]float64 {
	rates := map[string]float64{}
	for _, task := range config.Suite.Tasks {
		rates[task.ID] = []float64{1, 1, 0.95, 0.85, 0.7}[rng.IntN(5)]
	}
	must(t, os.RemoveAll(filepath.Join(config.Suite.Root, schema.BaselinesDir)))
	command{[]string{"baseline", "update"}, func(c Config) (*baseline.Update, error) {
		return c.UpdateBaseline(t.Context(), UpdateOptions{})
	}}.withOutcomes(t, config, drawOutcomes(rng, rates, 0))
	return rates
}

// sameResult leaves out the clock, and advice, which after a merge names merge.
var sameResult = cmp.Options{
	cmpopts.IgnoreFields(schema.Metadata{}, "StartedAt"), cmpopts.IgnoreFields(gate.Finding{}, "Remedy", "Next"),
	cmpopts.EquateEmpty(),
}

func TestAnyShardingMergesToTheUnshardedResult(t *testing.T) {
	slowtest.Mark(t)
	config, seen := shardedConfig(t), map[string]int{}
	run, gating, update := commands(t)
	for seed := range uint64(8) {
		rng := rand.New(rand.NewPCG(seed, 1))
		rates := recordBaseline(t, rng, config)
		declared := []float64{0, 0.2}[seed/4%2]
		switch seed % 4 {
		case 1: // one task collapses
			rates[fmt.Sprint("t", rng.IntN(len(rates)))] = 0
		case 2: // all slip a little
			for id := range rates {
				rates[id] *= 0.65
			}
		case 3: // the failures of three tasks are all called errors
			rates["t2"], rates["t3"], rates["t4"], declared = 0.4, 0.4, 0.4, 1
		}
		all := drawOutcomes(rng, rates, declared)
		for _, c := range []command{run, gating, update} {
			of := 1 + rng.IntN(4)
			if seed == 1 {
				of = len(rates) + 1
			}
			want := c.withOutcomes(t, config, all)
			parts := c.shards(t, rng, config, all, of)
			got, err := c.merge(t, config, parts, all)
			must(t, err)
			if diff := cmp.Diff(want, got, sameResult); diff != "" {
				t.Fatalf("seed %d, %v in %d shards (-unsharded +merged):\n%s", seed, c.path, of, diff)
			}
			plain, err := c.merge(t, config, parts, nil)
			must(t, err)
			if plain.Verdict != want.Verdict && plain.Verdict != gate.Inconclusive {
				t.Errorf("seed %d, %v in %d shards: %q with no further trials; want %q",
					seed, c.path, of, plain.Verdict, want.Verdict)
			}
			tally(seen, c.path[0], want.Decision, of > len(rates))
		}
	}
	t.Log(seen)
	for _, what := range []string{
		"gate pass", "gate regression", "gate inconclusive", "baseline pass", "baseline regression",
		"reruns", "declared errors", "suite-level regression", "top-ups", "empty shards",
	} {
		if seen[what] == 0 {
			t.Errorf("no case had %s; the seeds cover %v", what, seen)
		}
	}
}

// tally counts what a case exercised.
func tally(seen map[string]int, name string, d *gate.Decision, emptyShards bool) {
	some := func(f func(schema.TaskResult) bool) bool {
		return d.Report != nil && slices.ContainsFunc(d.Report.Tasks, f)
	}
	for what, held := range map[string]bool{
		name + " " + string(d.Verdict): d.Verdict != "",
		"empty shards":                 emptyShards,
		"reruns":                       some(func(t schema.TaskResult) bool { return len(t.Reruns) > 0 }),
		"declared errors":              some(func(t schema.TaskResult) bool { return t.Errors > 0 }),
		"top-ups":                      name == "baseline" && some(func(t schema.TaskResult) bool { return len(t.Samples) > t.Planned }),
		"suite-level regression": slices.ContainsFunc(d.Findings, func(f gate.Finding) bool {
			return f.Verdict == gate.Regression && f.TaskID == "" && f.Limit == ""
		}),
	} {
		if held {
			seen[what]++
		}
	}
}

// The checksum is made again after each edit, so these rest on the merge's own checks.
func TestAnEditedShardNeverPasses(t *testing.T) {
	config, rng := shardedConfig(t), rand.New(rand.NewPCG(1, 2))
	_, gating, _ := commands(t)
	rates := recordBaseline(t, rng, config)
	for id := range rates {
		rates[id] = 1
	}
	all := drawOutcomes(rng, rates, 0)
	for _, c := range []struct {
		name, want string
		edit       func(p, other *shard.Part)
	}{
		{"nothing", "pass", func(_, _ *shard.Part) {}},
		{"a task moved", "which is not in shard", func(p, other *shard.Part) { other.Attempts["t0"] = p.Attempts["t0"] }},
		{"an unknown task", "which is not in shard", func(p, _ *shard.Part) { p.Attempts["x"] = p.Attempts["t0"] }},
		{"a task dropped", "no trial of task", func(p, _ *shard.Part) { delete(p.Attempts, "t0") }},
		{"a task emptied", "no trial of task", func(p, _ *shard.Part) { p.Attempts["t0"] = nil }},
		{"a trial dropped", "inconclusive", func(p, _ *shard.Part) { p.Attempts["t0"] = p.Attempts["t0"][1:] }},
		{"all dropped", "inconclusive", func(p, _ *shard.Part) { p.Attempts, p.Finished = nil, false }},
	} {
		parts := gating.shards(t, rng, config, all, 2)
		if parts[0].Attempts["t0"] == nil {
			slices.Reverse(parts)
		}
		c.edit(parts[0], parts[1])
		result, err := gating.merge(t, config, parts, all)
		got := fmt.Sprint(err)
		if err == nil {
			got = string(result.Verdict)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: the merge gave %q; want %q", c.name, got, c.want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
