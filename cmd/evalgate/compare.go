package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"evalgate/gate"
	"evalgate/internal/baseline"
	"evalgate/internal/importer"
	"evalgate/internal/render/wording"
	"evalgate/internal/runner"
	"evalgate/schema"
)

func init() { commands = append(commands, (*app).compareCommand) }

func (a *app) compareCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare OLD NEW",
		Short: "Decide on two stored reports, with no reruns",
		Long: `Make the gate's decision on two stored reports, with no reruns.

OLD and NEW are each a report's file, a baseline version or a run's id. The
thresholds are the suite's or, outside a suite, the defaults.
` + exitCodes,
		Example: "  evalgate compare v1.0.0 report.json",
		Args:    cobra.ExactArgs(2),
		RunE:    func(_ *cobra.Command, args []string) error { return a.compare(args[0], args[1]) },
	}
	a.candidateFlag(cmd)
	a.resultFlags(cmd)
	return cmd
}

func (a *app) compare(oldName, newName string) error {
	suite, err := a.settings()
	if err != nil {
		return err
	}
	current, err := a.findReport(suite, newName, nil)
	if err != nil {
		return err
	}
	old, err := a.findReport(suite, oldName, current.Report)
	if err != nil {
		return err
	}
	if err := suite.CheckLimitsApply(old.Report, current.Report); err != nil {
		return err
	}
	d := gate.Compare(suite.Gate, old.Report, importer.Align(old.Report, current.Report))
	if importer.IsImported(current.Report) { // evalgate cannot measure its tasks
		wording.FromReport(d.Findings, newName, a.typed())
	}
	a.conclude(&d.Conclusion)
	d.Notices = append(d.Notices, a.newerBaseline(suite, old.Report, current.Report)...)
	return a.printAgainst(runner.Result{Report: d.Report, Decision: d, Run: current.Run}, old.Report)
}

// newerBaseline returns a notice if old is a baseline that the gate no longer uses.
func (a *app) newerBaseline(suite *schema.Suite, old, current *schema.Report) []string {
	config, err := a.readerConfig(suite, current)
	if err != nil || old.Baseline == nil {
		return nil
	}
	named, _ := baseline.ParseVersion(old.Baseline.Version)
	latest, _ := config.Baselines().LatestVersion()
	if named == nil || latest == nil || !latest.GreaterThan(named) {
		return nil
	}
	used, other := baseline.Name(latest), baseline.Name(named)
	return []string{fmt.Sprintf("a newer baseline exists: the gate uses %s, not %s", used, other)}
}
