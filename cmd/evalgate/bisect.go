package main

import (
	"errors"

	"github.com/spf13/cobra"

	"evalgate/internal/bisect"
	"evalgate/internal/render"
	"evalgate/internal/runner"
	"evalgate/schema"
)

func init() { commands = append(commands, (*app).bisectCommand) }

func (a *app) bisectCommand() *cobra.Command {
	var o bisect.Options
	cmd := &cobra.Command{
		Use:   "bisect",
		Short: "Find the commit, and the files or settings, that broke a task",
		Long: `Find the commit since --base that broke a task, and then the fewest files or
settings within it. Uncommitted edits count as a last commit. It allows for
noise, and never touches the work tree.

Exits 0 once it is sure, also that there is no fall to find, and otherwise 5.`,
		Example: "  evalgate bisect --base origin/main --task fix-pager",
		Args:    cobra.NoArgs,
		RunE: a.withConfig(func(cmd *cobra.Command, config runner.Config) error {
			if o.Base == "" || o.Task == "" {
				return errors.New("bisect needs --base, a git ref at which the task did well, and --task")
			}
			o.NamedCandidate = a.candidate
			config.Jobs = 1 // each trial decides which is next
			result, err := bisect.Run(cmd.Context(), config, o)
			if err != nil {
				return err
			}
			a.concludeRun(result.Outcome != bisect.Unsure)
			return printValue(a, result, render.Bisection(a.typed()))
		}),
	}
	a.candidateFlag(cmd)
	a.formatFlag(cmd, "json", "table")
	cmd.Flags().BoolVar(&a.again.Resume, "resume", false, "go on from the trials of the last bisection")
	cmd.Flags().StringVar(&o.Base, "base", "", "search the changes since this git `REF`")
	cmd.Flags().StringVar(&o.Task, "task", "", "the `ID` of the task that broke")
	a.complete(cmd, "task", (*schema.Suite).TaskIDs)
	return cmd
}
