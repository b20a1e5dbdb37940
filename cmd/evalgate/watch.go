package main

import (
	"cmp"
	"context"
	"io"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"evalgate/internal/load"
	"evalgate/internal/progress"
	"evalgate/internal/runner"
	"evalgate/internal/watch"
	"evalgate/internal/watchui"
)

func init() { commands = append(commands, (*app).watchCommand) }

func (a *app) watchCommand() *cobra.Command {
	var o watch.Options
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Rerun what each edit affects, and keep the verdict on screen",
		Long: `Rerun what each edit affects, and keep the verdict on screen. No baseline is
needed, none is written, and no run is stored.

Exits 0 on quit or Ctrl-C whatever the verdict, 5 when the suite's budget runs
out, and 2 if it cannot start.`,
		Example: "  evalgate watch --task 'fix-*' --trials 1",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.watch(cmd.Context(), o) },
	}
	a.candidateFlag(cmd)
	a.jobsFlag(cmd, perCPU)
	a.filterFlags(cmd, &o.Filter)
	a.formatFlag(cmd, "json", "table")
	trialsFlag(cmd, &o.Trials)
	cmd.Flags().BoolVar(&o.Poll, "poll", false, "look for changes twice a second, on mounts that send no events")
	return cmd
}

func (a *app) watch(ctx context.Context, o watch.Options) (err error) {
	if o.Root, err = load.FindRoot(a.dir); err != nil {
		return err
	}
	o.Candidate, o.Jobs, o.OwnLogs = a.candidate, cmp.Or(a.jobs, runner.Processors()), fileInfos(a.stdout, a.stderr)
	o.Typed = a.typed()
	if err := a.checkSelection(o); err != nil {
		return err
	}
	show := watchui.Plain
	if a.format == "json" {
		show = watchui.JSON
	} else if progress.IsTerminal(a.stdout) && progress.IsTerminal(os.Stdin) {
		show = watchui.Live
	}
	spent, err := show(ctx, a.stdout, func(ctx context.Context, commands <-chan watch.Command, emit func(watch.Event)) (error, error) {
		o.Commands, o.Emit = commands, emit
		return watch.Run(ctx, o)
	})
	a.concludeRun(spent == nil || ctx.Err() != nil)
	return err
}

// checkSelection refuses flags that name nothing in the suite. A suite that
// does not load is left to the watch, which waits for it to be mended.
func (a *app) checkSelection(o watch.Options) error {
	if o.Candidate == "" && len(o.Filter.Tasks)+len(o.Filter.Tags) == 0 {
		return nil
	}
	suite, unloadable := a.loadSuite()
	if unloadable == nil {
		if _, err := suite.Candidate(o.Candidate); err != nil {
			return err
		}
	}
	if unloadable == nil && suite.Harness == nil { // whose tasks are not known yet
		_, err := o.Filter.Select(suite.Tasks)
		return err
	}
	return nil
}

// fileInfos describes those of the streams that are files.
func fileInfos(streams ...io.Writer) (infos []fs.FileInfo) {
	for _, stream := range streams {
		if f, ok := stream.(*os.File); ok {
			if info, err := f.Stat(); err == nil {
				infos = append(infos, info)
			}
		}
	}
	return infos
}
