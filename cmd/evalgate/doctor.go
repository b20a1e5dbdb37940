package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"evalgate/internal/doctor"
	"evalgate/internal/load"
	"evalgate/internal/render"
	"evalgate/internal/text"
	"evalgate/schema"
)

func init() { commands = append(commands, (*app).doctorCommand) }

func (a *app) doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "doctor",
		Annotations: onlyPrints,
		Short:       "Check the sandbox, and the programs and variables that the suite needs",
		Long: `Check the sandbox, and the programs and variables that the suite needs, and say
how to mend each problem. Outside a suite, only the sandbox is checked.

Exits 2 if there is a problem.`,
		Example: "  evalgate doctor --candidate mine",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			suite, candidates, err := a.patient()
			if err != nil {
				return err
			}
			report := doctor.Examine(cmd.Context(), suite, candidates)
			if err := printValue(a, report, render.Doctor); err != nil || report.Problems() == 0 {
				return err
			}
			return fmt.Errorf("%s found", text.Count(report.Problems(), "problem"))
		},
	}
	a.candidateFlag(cmd)
	a.formatFlag(cmd, "json", "table")
	return cmd
}

// patient returns the suite, which is empty if there is none, and the named candidate or else all.
func (a *app) patient() (*schema.Suite, []*schema.Candidate, error) {
	if _, err := load.FindRoot(a.dir); err != nil && a.dir == "." {
		a.progress().Noticef("only the sandbox is checked: %v", err)
		root, err := filepath.Abs(a.dir)
		return &schema.Suite{Root: root}, nil, err
	}
	suite, err := a.loadSuite()
	if err != nil {
		return nil, nil, err
	}
	names := []string{a.candidate}
	if a.candidate == "" {
		names = slices.Sorted(maps.Keys(suite.Candidates))
	}
	candidates := make([]*schema.Candidate, len(names))
	for i, name := range names {
		if candidates[i], err = suite.Candidate(name); err != nil {
			return nil, nil, err
		}
	}
	return suite, candidates, nil
}
