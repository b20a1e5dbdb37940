package main

import (
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"evalgate/gate"
	"evalgate/internal/load"
	"evalgate/internal/render/wording"
	"evalgate/internal/runner"
)

// unrepeated are the flags that a next step leaves out, or holds in fields of its own.
var unrepeated = []string{"dir", "candidate", "resume", "trace"}

// typed returns the command that is running, for the next steps to repeat.
func (a *app) typed() gate.Command {
	c := gate.Command{Candidate: a.candidate, Args: a.merging}
	if a.dir != "." {
		c.Dir = a.dir
	}
	if a.running == nil {
		return c
	}
	c.Name = strings.TrimPrefix(a.running.CommandPath(), "evalgate ")
	a.running.Flags().Visit(func(f *pflag.Flag) {
		// What a shard prints is the file that merge needs.
		if !slices.Contains(unrepeated, f.Name) && (f.Name != "format" || a.shard != nil) {
			c.Flags = append(c.Flags, repeated(f)...)
		}
	})
	return c
}

// repeated returns the flags that would give f its value.
func repeated(f *pflag.Flag) (flags []gate.Flag) {
	for _, value := range flagValues(f) {
		switch isSwitch := f.Value.Type() == "bool"; {
		case isSwitch && value == "true":
			flags = append(flags, gate.Flag{Name: f.Name})
		case !isSwitch && value != "":
			flags = append(flags, gate.Flag{Name: f.Name, Value: value})
		}
	}
	return flags
}

func flagValues(f *pflag.Flag) []string {
	if list, ok := f.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{f.Value.String()}
}

// conclude words a command's findings, and makes their verdict its own.
func (a *app) conclude(c *gate.Conclusion) {
	wording.Conclusion(c, a.typed())
	a.verdict = c.Verdict
}

// concludeRun gives the verdict of a command that only has to get all of its trials.
func (a *app) concludeRun(complete bool) {
	a.verdict = gate.Inconclusive
	if complete {
		a.verdict = gate.Pass
	}
}

// relocate points the commands of a stored decision at the suite as it is reached from here, if it is.
func (a *app) relocate(d *gate.Decision) {
	if _, err := load.FindRoot(a.dir); err == nil && d != nil {
		wording.Findings(d.Findings, gate.Command{Dir: a.typed().Dir})
	}
}

// noteNext gives the next step of a run that was cut short, if the format has no place for it. f may be nil.
func (a *app) noteNext(f *gate.Finding) {
	if f != nil && (a.format == "json" || a.format == "html") {
		a.progress().Noticef("next: %s", f.Remedy)
	}
}

// noteFailure says how to look into the first failed trial of a run, whose table gives no reasons.
func (a *app) noteFailure(result runner.Result) {
	if result.Run == nil || a.format != "table" || a.shard != nil {
		return
	}
	for _, task := range result.Report.Tasks {
		for _, sample := range task.Samples {
			if !sample.Passed {
				show := gate.Command{
					Name: "show", Dir: a.typed().Dir, Run: result.Run.ID, Task: task.TaskID, Trial: &sample.Index,
				}
				a.progress().Noticef("to see why a trial failed: %s", wording.Line(show))
				return
			}
		}
	}
}

// suggest spells out a command for the same suite and candidate as this one.
func (a *app) suggest(name string, flags ...gate.Flag) string {
	return wording.Line(wording.Beside(a.typed(), name, flags...))
}
