package main

import (
	"errors"

	"github.com/spf13/cobra"

	"evalgate/internal/load"
	"evalgate/internal/runner"
)

func init() { commands = append(commands, (*app).gateCommand) }

func (a *app) gateCommand() *cobra.Command {
	var o runner.GateOptions
	var manifest string
	cmd := &cobra.Command{
		Use:   "gate",
		Short: "Decide whether the candidate is worse than its baseline",
		Long: `Decide whether the candidate is worse than its baseline.

Drift, invariants and probes are checked before any trial is paid for. Tasks
that look worse are then rerun until a fall is proven or has become unlikely.
` + exitCodes,
		Example: "  evalgate gate --base origin/main --fail-fast",
		Args:    cobra.NoArgs,
		RunE: a.withConfig(func(cmd *cobra.Command, config runner.Config) (err error) {
			if o.NamedCandidate = a.candidate; o.Base == "" && (o.AcceptSuiteChanges || cmd.Flags().Changed("base")) {
				return errors.New("--base needs a git ref, and --accept-suite-changes needs --base")
			}
			if cmd.Flags().Changed("manifest") {
				if err := a.checkFile(manifest); err != nil {
					return err
				}
				if config.Manifest, err = load.ReadManifest(manifest, config.Suite.Tasks); err != nil {
					return err
				}
			}
			result, err := config.Gate(cmd.Context(), o)
			if err != nil {
				return err
			}
			a.conclude(&result.Decision.Conclusion)
			return a.printResult(result)
		}),
	}
	a.trialFlags(cmd)
	a.reuseFlag(cmd)
	a.filterFlags(cmd, &o.Filter)
	a.resultFlags(cmd)
	cmd.Flags().BoolVar(&o.FailFast, "fail-fast", false, "stop at the first proven regression")
	cmd.Flags().StringVar(&o.Base, "base", "", "hold the suite to the baseline and thresholds of this git `REF`")
	cmd.Flags().BoolVar(&o.AcceptSuiteChanges, "accept-suite-changes", false, "with --base, approve changes that lower the bar")
	cmd.Flags().StringVar(&manifest, "manifest", "", "judge the predictions in this change manifest, a CUE `FILE`")
	return cmd
}
