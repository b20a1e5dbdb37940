package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/render"
	"evalgate/internal/reportfile"
	"evalgate/internal/runner"
	"evalgate/internal/shard"
	"evalgate/internal/text"
	"evalgate/schema"
)

// shardable lists the commands that take --shard.
var shardable = [][]string{{"run"}, {"gate"}, {"baseline", "update"}}

// localFlags bear on where and how a shard runs, and not on its result.
var localFlags = []string{"dir", "format", "output", "public", "jobs", "resume", "reuse", "trace", "shard"}

type shardFlag struct{ spec shard.Spec }

func (f *shardFlag) Type() string { return "string" }

func (f *shardFlag) String() string {
	if f.spec.Of == 0 {
		return ""
	}
	return f.spec.String()
}

func (f *shardFlag) Set(s string) (err error) {
	f.spec, err = shard.Parse(s)
	return err
}

// addShardFlags makes each shardable command record a part when it is given
// --shard, and each command that reads results refuse a shard's.
func (a *app) addShardFlags(root *cobra.Command) {
	for _, path := range shardable {
		cmd, _, _ := root.Find(path)
		flag, run := &shardFlag{}, cmd.RunE
		cmd.Flags().Var(flag, "shard", "run only share `I/N` of the tasks, for merge to join")
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if flag.spec.Of == 0 {
				return run(cmd, args)
			}
			if cmd.Flags().Changed("from") || strings.Contains(cmd.Flag("candidate").Value.String(), ",") {
				return errors.New("--shard splits the trials of one candidate; leave out --from, or the other candidates")
			}
			if a.public {
				return errors.New("a shard's file must hold everything for merge; give --public to merge instead")
			}
			a.shard = shard.New(flag.spec, path, sharedFlags(cmd))
			a.site = a.shard
			err := run(cmd, args)
			if cmd.Name() != "gate" && a.shard.Finished {
				a.verdict = gate.Pass // these give no verdict, and the shard has done its share
			}
			return err
		}
	}
	for _, path := range [][]string{{"compare"}, {"show"}, {"baseline", "update"}} {
		cmd, _, _ := root.Find(path)
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			from, _ := cmd.Flags().GetString("from")
			for _, name := range append([]string{from}, args...) {
				if part, err := shard.Read(name); err == nil {
					return fmt.Errorf("%s: %s", name, part.Alone())
				}
			}
			return run(cmd, args)
		}
	}
}

// sharedFlags returns the flags that a merge must repeat.
func sharedFlags(cmd *cobra.Command) map[string][]string {
	flags := map[string][]string{}
	cmd.Flags().Visit(func(f *pflag.Flag) {
		if !slices.Contains(localFlags, f.Name) {
			flags[f.Name] = flagValues(f)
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

// shardTable says what a shard is and how it reaches merge. body, between the
// two, draws what it found.
func (a *app) shardTable(body func() error) error {
	p, trials := a.shard, 0
	for _, attempts := range p.Attempts {
		trials += len(attempts)
	}
	fmt.Fprintf(a.stdout, "SHARD %v of %s: %s of %s. Only evalgate merge speaks for the whole suite.\n\n",
		p.Spec, strings.Join(p.Command, " "), text.Count(trials, "trial"), text.Count(len(p.Attempts), "task"))
	if !p.Finished || len(p.Attempts) > 0 {
		if err := body(); err != nil {
			return err
		}
		fmt.Fprintln(a.stdout)
	}
	if len(a.outputs) == 0 || a.outputs[0].format != "json" {
		fmt.Fprintf(a.stdout, "To write its file, repeat this command with: --resume --format json > shard-%d.json\nNo finished trial is run again.\n", p.Index)
	}
	_, err := fmt.Fprintf(a.stdout, "With the file of every shard from 1 to %d, run: evalgate merge FILE...\n", p.Of)
	return err
}

// printShardUpdate prints one shard of a baseline update.
func (a *app) printShardUpdate(u *baseline.Update) error {
	if err := a.shard.Seal(); err != nil {
		return err
	}
	if a.format == "json" {
		return reportfile.WriteJSON(a.stdout, shardJSON(a.shard, runner.Result{Decision: u.Decision}))
	}
	return a.shardTable(func() error {
		if !a.shard.Finished {
			return render.Update(a.stdout, u)
		}
		_, err := fmt.Fprintln(a.stdout, "Its trials are made. A shard writes no baseline: merge does.")
		return err
	})
}
