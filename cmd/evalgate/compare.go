package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"evalgate/gate"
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
		RunE: func(_ *cobra.Command, args []string) error {
			rules, err := a.rules()
			if err != nil {
				return err
			}
			var stored [2]runner.Result
			for i, name := range args {
				if stored[i], err = a.findStored(name); err != nil {
					return err
				}
				if stored[i].Report == nil {
					return fmt.Errorf("%s ended before any trial, so it has no report to compare", name)
				}
			}
			d := gate.Compare(rules, stored[0].Report, stored[1].Report)
			a.verdict = d.Verdict
			return a.printAgainst(runner.Result{Report: d.Report, Decision: d, Run: stored[1].Run}, stored[0].Report)
		},
	}
	a.candidateFlag(cmd)
	a.resultFlags(cmd)
	return cmd
}

// rules returns the suite's thresholds, or the defaults outside a suite.
func (a *app) rules() (schema.Gate, error) {
	if _, err := os.Stat(a.dir); err != nil {
		return schema.Gate{}, err
	}
	if _, err := schema.FindRoot(a.dir); err != nil {
		return schema.DefaultGate(), nil
	}
	suite, err := a.loadSuite()
	if err != nil {
		return schema.Gate{}, err
	}
	return suite.Gate, nil
}
