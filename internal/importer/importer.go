// Package importer turns the results of other harnesses into reports. Each
// format's reader lists trials; one builder picks a system and counts them.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"evalgate/internal/text"
	"evalgate/schema"
)

// Limits on what is imported. schema.MaxTasks applies too.
const (
	maxFileBytes  = 512 << 20
	maxTrials     = 1_000_000
	maxTaskTrials = 10_000
)

// Options say how to read the files. The zero value suits most.
type Options struct {
	Format    string   // one of Formats; "" recognises it
	System    string   // the system, model, agent or provider, where there are several
	Prompt    string   // the promptfoo prompt, by label or number
	Scorer    string   // the Inspect scorer or Harbor reward
	PassScore *float64 // the lowest score that passes; nil allows only 0 and 1
	MaxScore  float64  // the top of the scores' scale; 0 if it was not given
	MaxDetail int      // the most bytes to keep of why a trial failed; 0 for a few lines
	Trials    int      // planned for each task; 0 takes the source's word
	K         int      // of pass@k and pass^k; 0 for all of a task's trials
	Asked     []string // the tasks that the source was told to run, if not all
	Candidate string   // the name to record
	Version   string   // of evalgate
}

// A trial is one attempt as its source tells it.
type trial struct {
	system, task string
	digest       string        // "" if the source says nothing of the task's content
	sample       schema.Sample // less its number; its score is on the source's scale
	score        *float64      // if set, it decides whether the sample passed
	missing      bool          // planned, but never run
	tally        *tally        // if set, this stands for that many trials
}

type tally struct{ passes, trials int }

// A batch collects what the readers find.
type batch struct {
	Options
	trials     []trial
	incomplete map[string]string // by system: why its run did not finish
	startedAt  string
	notices    []string
}

// readers holds each format's reader, which is given all the files.
var readers = map[string]func(*batch, []string) error{
	"inspect":   eachFile((*batch).readInspect),
	"promptfoo": eachFile((*batch).readPromptfoo),
	"harbor":    eachFile((*batch).readHarbor),
	"junit":     (*batch).readJUnit,
	"csv":       eachFile((*batch).readCSV),
	"jsonl":     eachFile((*batch).readJSONL),
}

// Formats returns the names of the formats, sorted.
func Formats() []string { return slices.Sorted(maps.Keys(readers)) }

func eachFile(read func(*batch, string) error) func(*batch, []string) error {
	return func(b *batch, paths []string) error {
		for _, path := range paths {
			if err := read(b, path); err != nil {
				return inFile(path, err)
			}
		}
		return nil
	}
}

// inFile names the file, unless err does.
func inFile(path string, err error) error {
	if strings.Contains(err.Error(), path) {
		return err
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Import reads files of one format, of which there must be at least one, into
// a report. The notices say what was left out or deserves a look.
func Import(paths []string, o Options) (report *schema.Report, notices []string, err error) {
	if o.Format, err = commonFormat(paths, o.Format); err != nil {
		return nil, nil, err
	}
	if err := o.check(); err != nil {
		return nil, nil, err
	}
	b := &batch{Options: o, incomplete: map[string]string{}}
	if err := readers[o.Format](b, paths); err != nil {
		return nil, nil, err
	}
	if report, err = b.report(); err != nil {
		return nil, nil, fmt.Errorf("%s: %w", text.Some(paths), err)
	}
	return report, b.notices, nil
}

// check refuses an option that the format would ignore.
func (o Options) check() error {
	switch {
	case o.Prompt != "" && o.Format != "promptfoo":
		return fmt.Errorf("--prompt is for promptfoo results, not %s; leave it out", o.Format)
	case o.Scorer != "" && o.Format != "inspect" && o.Format != "harbor":
		return fmt.Errorf("--scorer is for Inspect logs and Harbor jobs, not %s; leave it out", o.Format)
	case o.PassScore != nil && o.Format == "junit":
		return errors.New("JUnit files say themselves which tests passed; leave out --pass-score")
	}
	return nil
}

// pick returns the choice that the flag names, or the only one there is.
func pick(flag, want string, choices map[string]bool) (string, error) {
	names := slices.Sorted(maps.Keys(choices))
	switch {
	case want != "" && choices[want]:
		return want, nil
	case want == "" && len(names) <= 1:
		return cmp.Or(names...), nil
	case want == "":
		return "", fmt.Errorf("there are %s; pick one with --%s:%s", text.Count(len(names), flag), flag, list(names))
	case cmp.Or(names...) == "":
		return "", fmt.Errorf("no %s is named there; leave out --%s", flag, flag)
	}
	return "", fmt.Errorf("there is no %s %q; --%s takes one of:%s", flag, want, flag, list(names))
}

// list puts each choice on a line of its own.
func list(names []string) string {
	const most = 200
	var b strings.Builder
	for _, name := range names[:min(len(names), most)] {
		b.WriteString("\n  " + text.Line(text.Clip(name, 200)))
	}
	if len(names) > most {
		b.WriteString("\n  and " + strconv.Itoa(len(names)-most) + " more")
	}
	return b.String()
}

func (b *batch) add(t trial) error {
	if len(b.trials) >= maxTrials {
		return errTooManyTrials
	}
	b.trials = append(b.trials, t)
	return nil
}

// addMissing records n trials of t's task that were planned and never run.
func (b *batch) addMissing(t trial, n int) error {
	if n <= 0 {
		return nil
	}
	return b.add(trial{system: t.system, task: t.task, missing: true, tally: &tally{trials: n}})
}

var errTooManyTrials = fmt.Errorf("there are more trials than the limit of %d; import them in parts", maxTrials)

func (b *batch) noticef(format string, args ...any) {
	b.notices = append(b.notices, fmt.Sprintf(format, args...))
}

// fail makes the trial an error. No source says whether the agent could have
// caused it, so it counts as declared.
func (t *trial) fail(why string) {
	t.score, t.sample.Passed, t.sample.Error, t.sample.Declared, t.sample.Detail = nil, false, true, true, why
	t.sample.Score = nil
}
