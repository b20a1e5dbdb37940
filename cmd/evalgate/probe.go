package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"evalgate/internal/probe"
	"evalgate/internal/render"
	"evalgate/internal/runner"
	"evalgate/internal/text"
)

func init() { commands = append(commands, (*app).probeCommand) }

func (a *app) probeCommand() *cobra.Command {
	var filter runner.Filter
	var names []string
	cmd := &cobra.Command{
		Use:   "probe",
		Short: "Attack the verifiers with wrong solutions",
		Long: `Attack the verifiers: send cheats, spoiled copies of the reference solution
and the author's own wrong solutions through the path that real trials take.
No candidate is run.

Exits 4 if a cheat passes or a right solution fails, and 5 if a probe erred or
the run was interrupted.`,
		Example: "  evalgate probe --task fix-pager",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			for _, name := range names {
				if !slices.Contains(probe.Names(), name) {
					return fmt.Errorf("--probe: no probe is named %q%s", name, text.Suggest(name, probe.Names()))
				}
			}
			suite, err := a.loadSuite()
			if err != nil {
				return err
			}
			report, err := runner.Config{Suite: suite, Jobs: a.jobs, Progress: a.progress()}.Probe(cmd.Context(), filter, names)
			if err != nil {
				return err
			}
			a.conclude(&report.Conclusion)
			return printValue(a, report, render.Probes)
		},
	}
	a.jobsFlag(cmd, perCPU)
	a.filterFlags(cmd, &filter)
	a.formatFlag(cmd, "json", "table")
	cmd.Flags().StringArrayVar(&names, "probe", nil, "run only the probe with this `NAME` (repeatable)")
	_ = cmd.RegisterFlagCompletionFunc("probe", cobra.FixedCompletions(probe.Names(), cobra.ShellCompDirectiveNoFileComp))
	return cmd
}
