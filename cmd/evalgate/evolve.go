package main

import (
	"github.com/spf13/cobra"

	"evalgate/internal/evolve"
	"evalgate/internal/render"
	"evalgate/internal/runner"
)

func init() { commands = append(commands, (*app).evolveCommand) }

func (a *app) evolveCommand() *cobra.Command {
	var rounds int
	cmd := &cobra.Command{
		Use:   "evolve",
		Short: "Let an optimiser edit the candidate, and keep what the gate confirms",
		Long: `Let the suite's optimiser edit a copy of the candidate's files, round after round.
A change is kept only if a fix that it claims is confirmed and nothing regresses.
Kept changes become commits on a new branch; the work tree is never touched.

Exits 1 if the gate would block the result, 4 for an unsound task, and 5 if it
was cut short or the gain does not show on the held-out tasks.`,
		Example: "  evalgate evolve --rounds 3",
		Args:    cobra.NoArgs,
		RunE: a.withConfig(func(cmd *cobra.Command, config runner.Config) error {
			if err := config.OwnTasks(); err != nil {
				return err
			}
			result, err := evolve.Run(cmd.Context(), config, rounds)
			if err != nil {
				return err
			}
			a.conclude(&result.Conclusion)
			return printValue(a, result, render.Evolution)
		}),
	}
	a.trialFlags(cmd)
	a.formatFlag(cmd, "json", "table")
	cmd.Flags().Var(count{&rounds, 1, 1000}, "rounds", "give the optimiser `N` turns in all (default 1)")
	return cmd
}
