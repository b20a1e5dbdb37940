package main

import (
	"github.com/spf13/cobra"

	"evalgate/internal/render"
	"evalgate/internal/runner"
)

func init() { commands = append(commands, (*app).vetCommand) }

func (a *app) vetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "vet",
		Short: "Check the suite and its baseline without running anything",
		Long: `Check the suite against the schema and, if there is a baseline, for drift.
Then say what the gate can detect and how many trials that takes.

Exits 2 for an invalid suite, 3 for drift, 4 for a judge that lacks examples
and 5 for a baseline that is too thin.`,
		Example: "  evalgate vet -C evals",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			a.vetting = true
			suite, err := a.loadSuite()
			if err != nil {
				return err
			}
			v, err := runner.Vet(suite, a.candidate)
			if err != nil {
				return err
			}
			a.conclude(&v.Conclusion)
			return printValue(a, v, render.Vet)
		},
	}
	a.candidateFlag(cmd)
	a.formatFlag(cmd, "json", "table")
	return cmd
}
