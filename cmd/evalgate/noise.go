package main

import (
	"errors"

	"github.com/spf13/cobra"

	"evalgate/internal/render"
	"evalgate/internal/runner"
)

func init() { commands = append(commands, (*app).noiseCommand) }

func (a *app) noiseCommand() *cobra.Command {
	var o runner.RunOptions
	var points float64
	cmd := &cobra.Command{
		Use:   "noise",
		Short: "Run the suite twice, unchanged, and list the flaky tasks",
		Long: `Run the suite twice with nothing changed, and list the flaky tasks.

If pass@1 moves by more than --max-move, exits 5 when sampling explains the
move, saying how many trials would settle it, and 1 when it does not.`,
		Example: "  evalgate noise --trials 10 --max-move 3",
		Args:    cobra.NoArgs,
		RunE: a.withConfig(func(cmd *cobra.Command, config runner.Config) error {
			if points > 0 && points <= 100 {
				noise, err := config.Noise(cmd.Context(), o, points/100)
				if err != nil {
					return err
				}
				a.verdict = noise.Verdict
				return printValue(a, noise, render.Noise)
			}
			return errors.New("--max-move must be above 0 and at most 100 points")
		}),
	}
	a.trialFlags(cmd)
	a.filterFlags(cmd, &o.Filter)
	a.formatFlag(cmd, "json", "table")
	trialsFlag(cmd, &o.Trials)
	cmd.Flags().Float64Var(&points, "max-move", 5, "how many `POINTS` pass@1 may move")
	return cmd
}
