package main

import (
	"errors"

	"github.com/spf13/cobra"

	"evalgate/internal/render"
	"evalgate/internal/runner"
)

func init() { commands = append(commands, (*app).baselineCommand) }

func (a *app) baselineCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "baseline",
		Short: "Record and list baselines",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return errors.New("baseline needs a command: update or list") },
	}
	cmd.AddCommand(a.baselineUpdateCommand(), a.baselineListCommand())
	return cmd
}

func (a *app) baselineUpdateCommand() *cobra.Command {
	var o runner.UpdateOptions
	cmd := &cobra.Command{
		Use:   "update",
		Short: "Measure the candidate and record the next baseline",
		Long: `Measure the candidate and write baselines/<candidate>/v<version>.json, to be committed.

Nothing is written if a task is unsound (exit 4) or the run is incomplete (exit 5).`,
		Example: "  evalgate baseline update --task fix-pager",
		Args:    cobra.NoArgs,
		RunE: a.withConfig(func(cmd *cobra.Command, config runner.Config) error {
			update, err := config.UpdateBaseline(cmd.Context(), o)
			if err != nil {
				return err
			}
			a.verdict = update.Verdict
			a.completeRemedies(update.Decision)
			return printValue(a, update, render.Update)
		}),
	}
	a.trialFlags(cmd)
	a.formatFlag(cmd, "json", "table")
	cmd.Flags().StringArrayVar(&o.Tasks, "task", nil, "measure only tasks whose id matches `GLOB`, and keep the rest (repeatable)")
	a.complete(cmd, "task", taskIDs)
	return cmd
}

func (a *app) baselineListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Short:   "List the candidate's baselines",
		Example: "  evalgate baseline list --candidate mine",
		Args:    cobra.NoArgs,
		RunE: a.withConfig(func(_ *cobra.Command, config runner.Config) error {
			entries, err := config.Baselines().List()
			if err != nil {
				return err
			}
			return printValue(a, entries, render.Baselines)
		}),
	}
	a.candidateFlag(cmd)
	a.formatFlag(cmd, "json", "table")
	return cmd
}
