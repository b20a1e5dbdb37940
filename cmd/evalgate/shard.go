package main

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"evalgate/gate"
	"evalgate/internal/runner"
	"evalgate/internal/shard"
	"evalgate/schema"
)

// shardable lists the commands that take --shard.
var shardable = [][]string{{"run"}, {"gate"}, {"baseline", "update"}}

// localFlags bear on where and how a shard runs, and not on its result.
var localFlags = []string{"dir", "format", "output", "jobs", "resume", "trace", "shard"}

type shardFlag struct{ spec shard.Spec }

func (f *shardFlag) String() string { return "" }
func (f *shardFlag) Type() string   { return "string" }

func (f *shardFlag) Set(s string) (err error) {
	f.spec, err = shard.Parse(s)
	return err
}

// addShardFlags makes each shardable command record a part when it is given --shard.
func (a *app) addShardFlags(root *cobra.Command) {
	for _, path := range shardable {
		cmd, _, _ := root.Find(path)
		flag, run := &shardFlag{}, cmd.RunE
		cmd.Flags().Var(flag, "shard", "run only share `I/N` of the tasks, for merge to join")
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if flag.spec.Of == 0 {
				return run(cmd, args)
			}
			a.shard = shard.New(flag.spec, path, sharedFlags(cmd))
			if cmd.Name() == "update" || cmd.Name() == "run" {
				defer a.settleShard()
			}
			if from := cmd.Flag("from"); from != nil && from.Changed || strings.Contains(cmd.Flag("candidate").Value.String(), ",") {
				return errShardAlone
			}
			return run(cmd, args)
		}
	}
}

var errShardAlone = errors.New("--shard splits the trials of one candidate; leave out --from, or the other candidates")

// settleShard lets a shard of run or baseline update that made its trials exit
// 0. Neither gives a verdict. A shard of gate stays inconclusive.
func (a *app) settleShard() {
	erred := func(findings []gate.Finding) bool { return len(findings) > 0 }
	if a.verdict == gate.Inconclusive && a.shard.Stopped == "" && !slices.ContainsFunc(slices.Collect(maps.Values(a.shard.Findings)), erred) {
		a.verdict = gate.Pass
	}
}

// sharedFlags returns the flags that a merge must repeat.
func sharedFlags(cmd *cobra.Command) map[string][]string {
	flags := map[string][]string{}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if list, ok := f.Value.(pflag.SliceValue); ok && !slices.Contains(localFlags, f.Name) {
			flags[f.Name] = list.GetSlice()
		} else if !slices.Contains(localFlags, f.Name) {
			flags[f.Name] = []string{f.Value.String()}
		}
	})
	return flags
}

// shardJSON is what a shard prints: what the command would, and the part for merge.
func shardJSON(part *shard.Part, result runner.Result) any {
	if result.Decision != nil {
		return struct {
			*gate.Decision
			Shard *shard.Part `json:"shard"`
		}{result.Decision, part}
	}
	return struct {
		*schema.Report
		Shard *shard.Part `json:"shard"`
	}{result.Report, part}
}
