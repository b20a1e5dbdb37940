package main

import (
	"github.com/spf13/cobra"

	"evalgate/internal/runner"
)

func (a *app) gateCommand() *cobra.Command {
	var o runner.GateOptions
	cmd := &cobra.Command{
		Use:   "gate",
		Short: "Decide whether the candidate is worse than its baseline",
		Long: `Decide whether the candidate is worse than its baseline.

Drift, invariants and probes are checked before any trial is paid for. Tasks
that look worse are then rerun until a fall is proven or has become unlikely.
` + exitCodes,
		Example: "  evalgate gate --fail-fast",
		Args:    cobra.NoArgs,
		RunE: a.withConfig(func(cmd *cobra.Command, config runner.Config) error {
			result, err := config.Gate(cmd.Context(), o)
			if err != nil {
				return err
			}
			a.verdict = result.Decision.Verdict
			return a.printResult(result)
		}),
	}
	a.trialFlags(cmd)
	a.resultFlags(cmd)
	cmd.Flags().BoolVar(&o.FailFast, "fail-fast", false, "stop at the first proven regression")
	return cmd
}
