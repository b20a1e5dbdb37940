package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"evalgate/internal/render"
	"evalgate/internal/runner"
	"evalgate/internal/text"
	"evalgate/internal/triage"
	"evalgate/internal/trial"
	"evalgate/internal/versus"
	"evalgate/schema"
)

func init() { commands = append(commands, (*app).showCommand) }

func (a *app) showCommand() *cobra.Command {
	var task string
	var number int
	var digested, paired bool
	digestBytes := triage.DefaultBytes
	cmd := &cobra.Command{
		Use:         "show [RUN]",
		Annotations: onlyPrints,
		Short:       "Show a past run, or one trial's output, diff and verifier message",
		Long: `Show a past run, the trials of one task, one trial in full, or a failing trial
against a passing one.

RUN is a run's id (a folder of .evalgate/runs), a baseline version or a report's
file. It is the latest run by default. Exits 0 whatever the run's verdict was.`,
		Example: "  evalgate show --task fix-pager --trial 0\n  evalgate show --task fix-pager --versus",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			stored, err := a.findStored(append(args, "")[0])
			oneTrial := cmd.Flags().Changed("trial")
			switch {
			case err != nil:
				return err
			case digested && (task != "" || a.wantsReport()):
				return errors.New("--digest prints text or JSON for the whole run; leave out --task, --output and other formats")
			case digested:
				return a.printDigest(stored, digestBytes)
			case task == "" && oneTrial:
				return errors.New("--trial needs --task")
			case task == "" && paired:
				return errors.New("--versus needs --task")
			case task == "":
				a.relocate(stored.Decision)
				return a.printResult(stored)
			case a.public:
				return errors.New("--task shows a task's trials in full; leave out --public")
			case a.wantsReport():
				return errors.New("--task prints only a table or JSON; leave it out to use other formats or --output")
			}
			records, err := taskRecords(stored, task)
			if err != nil {
				return err
			}
			switch {
			case !oneTrial && paired:
				return a.printPair(stored, versus.Want{TaskID: task})
			case !oneTrial:
				return printValue(a, records, render.Trials)
			}
			i := slices.IndexFunc(records, func(r trial.Record) bool { return r.Sample.Index == number })
			if i < 0 {
				return fmt.Errorf("task %q has no trial %d; leave out --trial to list them", task, number)
			}
			if paired {
				return a.printPair(stored, versus.Want{TaskID: task, Trial: &number})
			}
			return printValue(a, records[i], render.Trial)
		},
	}
	a.candidateFlag(cmd)
	a.resultFlags(cmd)
	cmd.Flags().StringVar(&task, "task", "", "show the trials of the task with this `ID`")
	cmd.Flags().IntVar(&number, "trial", 0, "show the task's trial `N` in full")
	cmd.Flags().BoolVar(&paired, "versus", false, "hold a failing trial of the task against a passing one")
	cmd.Flags().BoolVar(&digested, "digest", false, "boil the run's failures down, giving away no answer")
	cmd.Flags().Var(count{&digestBytes, triage.MinBytes, 1 << 24}, "digest-bytes", "keep the digest within `N` bytes")
	a.complete(cmd, "task", (*schema.Suite).TaskIDs)
	return cmd
}

func (a *app) printPair(stored runner.Result, want versus.Want) error {
	run := versus.Run{Report: stored.Report, Records: stored.Records()}
	pairs, err := versus.Find([]versus.Want{want}, run, stored.Others())
	if err != nil {
		return err
	}
	if len(pairs) == 0 {
		return fmt.Errorf("task %q has no failing trial with a pass to hold it against, "+
			"from a control, this run or a stored one; leave out --versus to list its trials", want.TaskID)
	}
	return printValue(a, pairs[0], render.Pair)
}

// taskRecords returns a task's trials, with their logs if the run has kept them.
func taskRecords(stored runner.Result, id string) ([]trial.Record, error) {
	if stored.Report == nil {
		return nil, errNoTrials
	}
	result := stored.Report.Task(id)
	if result == nil {
		var ids []string
		for _, t := range stored.Report.Tasks {
			ids = append(ids, t.TaskID)
		}
		return nil, fmt.Errorf("that run has no task %q%s", id, text.Suggest(id, ids))
	}
	kept := map[int]*trial.Record{}
	var err error
	if stored.Run != nil {
		err = stored.Run.Records(func(r trial.Record) {
			if r.TaskID == id {
				kept[r.Sample.Index] = &r
			}
		})
	}
	records := []trial.Record{}
	for _, s := range result.Attempts() {
		records = append(records, recordOf(id, s, kept[s.Index]))
	}
	return records, err
}

// recordOf gives a sample, and its control's, the logs of kept. Where that is nil, the detail stands in.
func recordOf(id string, s schema.Sample, kept *trial.Record) trial.Record {
	if kept == nil {
		kept = &trial.Record{Log: trial.Log{Message: s.Detail}}
	}
	record := trial.Record{TaskID: id, Sample: s, Log: kept.Log}
	if s.Control != nil {
		record.Control = new(recordOf(id, *s.Control, kept.Control))
	}
	return record
}
