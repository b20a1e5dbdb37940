package main

import (
	"github.com/spf13/cobra"

	"evalgate/internal/load"
	"evalgate/internal/render"
	"evalgate/internal/store"
)

func init() { commands = append(commands, (*app).runsCommand) }

func (a *app) runsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "runs",
		Annotations: onlyPrints,
		Short:       "List the stored runs",
		Long:        "List the stored runs, newest first. show, compare and --resume take their ids.",
		Example:     "  evalgate runs",
		Args:        cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			root, err := load.FindRoot(a.dir)
			if err != nil {
				return err
			}
			return printValue(a, store.Of(root).List(), render.Runs)
		},
	}
	a.formatFlag(cmd, "json", "table")
	return cmd
}
