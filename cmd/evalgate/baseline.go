package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"evalgate/internal/baseline"
	"evalgate/internal/render"
	"evalgate/internal/render/wording"
	"evalgate/internal/runner"
	"evalgate/schema"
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
	var version, from string
	cmd := &cobra.Command{
		Use:   "update",
		Short: "Measure the candidate and record the next baseline",
		Long: `Measure the candidate and write baselines/<candidate>/v<version>.json, to be committed.
With --from, record an imported or stored report and run nothing.

The version is major for removed or changed tasks or an accepted regression,
minor for added or renamed tasks, and patch otherwise. Nothing is written after
a regression (exit 1), an unsound task (exit 4) or an incomplete run (exit 5).`,
		Example: "  evalgate baseline update --only-drifted",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			if cmd.Flags().Changed("accept-regressions") && strings.TrimSpace(o.AcceptRegressions) == "" {
				return errors.New("--accept-regressions needs a reason, which the baseline records")
			}
			if cmd.Flags().Changed("version") {
				if o.Version, err = baseline.ParseVersion(version); err != nil {
					return fmt.Errorf("--version %q: %w; write one such as v1.2.3", version, err)
				}
			}
			if cmd.Flags().Changed("from") {
				return a.printUpdate(a.adoptBaseline(from, o))
			}
			return a.withConfig(func(cmd *cobra.Command, config runner.Config) error {
				return a.printUpdate(config.UpdateBaseline(cmd.Context(), o))
			})(cmd, nil)
		},
	}
	a.trialFlags(cmd)
	a.reuseFlag(cmd)
	a.formatFlag(cmd, "json", "table")
	cmd.Flags().StringArrayVar(&o.Tasks, "task", nil, "measure only tasks whose id matches `GLOB`, and keep the rest (repeatable)")
	cmd.Flags().BoolVar(&o.OnlyDrifted, "only-drifted", false, "measure only added and changed tasks, and keep the rest")
	cmd.Flags().StringVar(&version, "version", "", "write this `VERSION`, which must be higher than the current one")
	cmd.Flags().StringVar(&o.AcceptRegressions, "accept-regressions", "", "record the baseline despite regressions, with this `REASON`")
	cmd.Flags().BoolVar(&o.DryRun, "dry-run", false, "measure and show what would change, but write no baseline")
	cmd.Flags().StringVar(&from, "from", "", "record this `REPORT`, a file or a run's id, and run no trials")
	a.complete(cmd, "task", (*schema.Suite).TaskIDs)
	return cmd
}

func (a *app) printUpdate(update *baseline.Update, err error) error {
	if err != nil {
		return err
	}
	a.conclude(&update.Conclusion)
	wording.Findings(update.Accepted, a.typed())
	if a.shard != nil {
		return a.printShardUpdate(update)
	}
	return printValue(a, update, render.Update)
}

func (a *app) adoptBaseline(from string, o runner.UpdateOptions) (*baseline.Update, error) {
	if from == "" || o.Tasks != nil || o.OnlyDrifted || a.again != (runner.Again{}) {
		return nil, errors.New("--from needs a report, and records it whole; " +
			"it does not go with --task, --only-drifted, --resume or --reuse")
	}
	suite, err := a.settings()
	if err != nil {
		return nil, err
	}
	stored, err := a.findReport(suite, from, nil)
	if err != nil {
		return nil, err
	}
	config, err := a.adopterConfig(suite, stored.Report)
	if err := cmp.Or(err, suite.CheckLimitsApply(stored.Report)); err != nil {
		return nil, err
	}
	return config.AdoptBaseline(stored.Report, o)
}

func (a *app) baselineListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "list",
		Annotations: onlyPrints,
		Short:       "List the candidate's baselines, with their trend",
		Example:     "  evalgate baseline list --candidate mine",
		Args:        cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			suite, err := a.settings()
			if err != nil {
				return err
			}
			config, err := a.readerConfig(suite, nil)
			if err != nil {
				return err
			}
			entries, err := config.Baselines().List()
			if err != nil {
				return err
			}
			baseline.Trend(config.Suite.Gate, entries)
			return printValue(a, entries, render.Baselines)
		},
	}
	a.candidateFlag(cmd)
	a.formatFlag(cmd, "json", "table")
	return cmd
}
