package main

import (
	"github.com/spf13/cobra"

	"evalgate/internal/scaffold"
)

func init() { commands = append(commands, (*app).schemaCommand) }

func (a *app) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:         "schema",
		Annotations: onlyPrints,
		Short:       "Print the schemas as one CUE file",
		Long:        "Print #Suite, #Task, #TaskJSON and #Report as one CUE file, for editors and the cue command.",
		Example: `  evalgate schema > schema.cue
  cue export tasks/fix-sum/task.cue | cue vet -d '#Task' schema.cue json: -`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			source, err := scaffold.Schemas()
			if err == nil {
				_, err = a.stdout.Write(source)
			}
			return err
		},
	}
}
