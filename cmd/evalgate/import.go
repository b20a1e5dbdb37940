package main

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"evalgate/internal/importer"
	"evalgate/internal/load"
	"evalgate/internal/render"
	"evalgate/internal/runner"
	"evalgate/internal/text"
)

func init() { commands = append(commands, (*app).importCommand) }

func (a *app) importCommand() *cobra.Command {
	var o importer.Options
	var passScore float64
	var outputs []string
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Turn another harness's results into a report",
		Long: `Turn another harness's results into a report, for compare and baseline update --from.

FILE is an Inspect log, promptfoo's results, a Harbor job's folder, JUnit XML (a
file for each trial), or CSV or JSON Lines with task and passed, or with task,
passes and trials. Exits 5, with the report, if the run was not finished.`,
		Example: "  evalgate import results.json --output report.json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("pass-score") {
				if o.PassScore = &passScore; math.IsNaN(passScore) || math.IsInf(passScore, 0) {
					return errors.New("--pass-score needs a number, such as 0.5")
				}
			}
			if cmd.Flags().Changed("max-score") && (o.MaxScore <= 0 || math.IsNaN(o.MaxScore) || math.IsInf(o.MaxScore, 0)) {
				return errors.New("--max-score needs a number above 0, such as 100")
			}
			if err := a.importOutputs(outputs, args, cmd.Flags().Changed("format")); err != nil {
				return err
			}
			return a.importFiles(args, o)
		},
	}
	flags := cmd.Flags()
	flags.Var(choice{&o.Format, importer.Formats()}, "input-format", "read as `FORMAT`, if not recognised: "+strings.Join(importer.Formats(), ", "))
	flags.StringVar(&o.System, "system", "", "the system, model, agent or provider of this `NAME`, if there are several")
	flags.StringVar(&o.Prompt, "prompt", "", "the promptfoo prompt with this number or `LABEL`, if there are several")
	flags.StringVar(&o.Scorer, "scorer", "", "the Inspect scorer or Harbor reward of this `NAME`, if there are several")
	flags.Float64Var(&passScore, "pass-score", 0, "the lowest `SCORE` that passes, needed for partial scores")
	flags.Float64Var(&o.MaxScore, "max-score", 0, "the highest `SCORE` that can be given (default 1)")
	flags.Var(count{&o.Trials, 1, 10000}, "trials", "`N` trials of each task were planned, whatever the files hold")
	flags.Lookup("trials").DefValue = "as in the files"
	kFlag(cmd, &o.K)
	flags.StringVar(&a.candidate, "candidate", "", "the candidate's `NAME` in the report (default \"imported\")")
	flags.StringArrayVarP(&outputs, "output", "o", nil, "write the report to `PATH`, or FORMAT=PATH, and do not print it (repeatable)")
	a.formatFlag(cmd, formatNames()...)
	flags.Lookup("format").DefValue = "json"
	return cmd
}

// importOutputs settles where the report goes: as JSON to standard output
// unless a format or a file is named.
func (a *app) importOutputs(specs, inputs []string, formatNamed bool) error {
	for i, spec := range specs {
		if format, _, _ := strings.Cut(spec, "="); render.Formats[format] == nil {
			specs[i] = "json=" + spec
		}
	}
	files, err := prepareOutputs(specs)
	if err != nil {
		return err
	}
	for _, f := range files {
		for _, input := range inputs {
			if sameFile(f.path, input) {
				return fmt.Errorf("--output %q would overwrite a file that is being imported; choose another path", f.path)
			}
		}
	}
	if a.outputs = files; !formatNamed {
		if a.format = "json"; files != nil {
			a.stdout = io.Discard
		}
	}
	return nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func (a *app) importFiles(names []string, o importer.Options) error {
	if o.Candidate, o.Version = a.candidate, version(); o.Candidate != "" {
		if err := load.CheckCandidateName(o.Candidate); err != nil {
			return err
		}
	}
	for _, name := range names {
		if err := a.checkFile(name); err != nil {
			return err
		}
	}
	report, notices, err := importer.Import(names, o)
	if err != nil {
		return err
	}
	var passes, trials, erred int
	for _, t := range report.Tasks {
		passes, trials, erred = passes+t.Passes, trials+len(t.Samples), erred+t.Errors
	}
	notices = append(notices, fmt.Sprintf("imported %s: %d of %s passed, %s",
		text.Count(report.TotalTasks, "task"), passes, text.Count(trials, "trial"), text.Count(erred, "error")))
	a.concludeRun(report.Incomplete == "")
	if report.Incomplete != "" {
		notices = append(notices, "the run is incomplete: "+report.Incomplete)
	}
	for _, notice := range notices {
		a.progress().Noticef("%s", notice)
	}
	return a.printResult(runner.Result{Report: report})
}
