package main

import (
	"github.com/spf13/cobra"

	"evalgate/gate"
	"evalgate/internal/runner"
)

func init() { commands = append(commands, (*app).runCommand) }

func (a *app) runCommand() *cobra.Command {
	var o runner.RunOptions
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the suite and print its report",
		Long: `Run the suite and print its report. No baseline is needed.

Exits 0 whatever the pass rate, and 5 if errors or a budget cut the run short.`,
		Example: "  evalgate run --task 'fix-*' --trials 5",
		Args:    cobra.NoArgs,
		RunE: a.withConfig(func(cmd *cobra.Command, config runner.Config) error {
			result, err := config.Run(cmd.Context(), o)
			if err != nil {
				return err
			}
			if result.Report.Incomplete != "" {
				a.verdict = gate.Inconclusive
			}
			return a.printResult(result)
		}),
	}
	a.trialFlags(cmd)
	a.filterFlags(cmd, &o.Filter)
	a.resultFlags(cmd)
	trialsFlag(cmd, &o.Trials)
	cmd.Flags().Var(count{&o.K, 1, 10000}, "k", "give pass@k and pass^k for this `K`, in place of all trials")
	return cmd
}
