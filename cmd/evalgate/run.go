package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"evalgate/internal/render"
	"evalgate/internal/runner"
)

func init() { commands = append(commands, (*app).runCommand) }

func (a *app) runCommand() *cobra.Command {
	var o runner.RunOptions
	names := &candidateList{first: &a.candidate}
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the suite and print its report",
		Long: `Run the suite and print its report. No baseline is needed. With --candidate
given more than once, the candidates are shown side by side.

Exits 0 whatever the pass rate, and 5 if errors or a budget cut the run short.`,
		Example: "  evalgate run --task 'fix-*' --trials 5",
		Args:    cobra.NoArgs,
		RunE: a.withConfig(func(cmd *cobra.Command, config runner.Config) error {
			if len(names.all) > 1 {
				return a.runEach(cmd, config, o, names.all)
			}
			result, err := config.Run(cmd.Context(), o)
			if err != nil {
				return err
			}
			a.concludeRun(result.Report.Incomplete == "")
			err = a.printResult(result)
			a.noteFailure(result)
			return err
		}),
	}
	a.trialFlags(cmd)
	a.reuseFlag(cmd)
	cmd.Flag("candidate").Value = names
	cmd.Flag("candidate").Usage += " (repeatable)"
	a.filterFlags(cmd, &o.Filter)
	a.resultFlags(cmd)
	trialsFlag(cmd, &o.Trials)
	kFlag(cmd, &o.K)
	return cmd
}

// A candidateList is a --candidate that may be repeated, or hold several names between commas.
type candidateList struct {
	first *string
	all   []string
}

func (c *candidateList) String() string { return strings.Join(c.all, ",") }
func (c *candidateList) Type() string   { return "string" }

func (c *candidateList) Set(s string) error {
	for name := range strings.SplitSeq(s, ",") {
		if !slices.Contains(c.all, name) {
			c.all = append(c.all, name)
		}
	}
	*c.first = c.all[0]
	return nil
}

func (a *app) runEach(cmd *cobra.Command, config runner.Config, o runner.RunOptions, names []string) error {
	if a.wantsReport() {
		return errors.New("several candidates are printed as a table or as json, with no --output; show draws each one's run in any format")
	}
	compared, err := config.RunEach(cmd.Context(), o, names)
	if err != nil {
		return err
	}
	complete := true
	for _, f := range compared.CutShort {
		complete = complete && f == nil
		a.noteNext(f)
	}
	a.concludeRun(complete)
	return printValue(a, compared, render.SideBySide)
}
