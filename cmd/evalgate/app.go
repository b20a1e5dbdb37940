package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"evalgate/gate"
	"evalgate/internal/load"
	"evalgate/internal/progress"
	"evalgate/internal/runner"
	"evalgate/internal/shard"
	"evalgate/internal/trial"
	"evalgate/internal/verify"
	"evalgate/schema"
)

// maxJobs is the most trials that may run at once.
const maxJobs = 1024

// An app holds the flags that commands share, and the verdict of the one that ran.
type app struct {
	vetting bool // no trial will run, so digests matter only if there is a baseline

	stdout, stderr io.Writer
	running        *cobra.Command  // nil until one of evalgate's own starts
	interrupted    <-chan struct{} // closed by a signal
	verdict        gate.Verdict    // unset until it is concluded

	dir       string
	candidate string
	format    string
	jobs      int // 0 for the default
	again     runner.Again
	public    bool
	trace     string
	outputs   []outputFile

	site    runner.Site // nil for all of the work, here
	shard   *shard.Part // the site, under --shard
	merging []string    // the shards' files, in a merge

	suite *schema.Suite // once it has been loaded
}

func (a *app) progress() progress.Reporter { return progress.Reporter{Out: a.stderr} }

func (a *app) loadSuite() (*schema.Suite, error) {
	if a.suite != nil {
		return a.suite, nil
	}
	root, err := load.FindRoot(a.dir)
	if err != nil {
		return nil, err
	}
	a.suite, err = loadUntil(a.interrupted, a.loader(root))
	if err != nil {
		return nil, err
	}
	if notice := load.HarborNotice(a.suite); notice != "" {
		a.progress().Noticef("%s", notice)
	}
	return a.suite, nil
}

func (a *app) loader(root string) *load.Loader {
	_, err := os.Lstat(filepath.Join(root, schema.BaselinesDir))
	return &load.Loader{Root: root, Check: verify.Check, NoDigests: a.vetting && errors.Is(err, fs.ErrNotExist)}
}

// loadUntil gives up on a load once interrupted is closed. A load only reads, so it can be left running.
func loadUntil(interrupted <-chan struct{}, loader *load.Loader) (*schema.Suite, error) {
	var suite *schema.Suite
	loaded := make(chan error, 1)
	go func() {
		var err error
		suite, err = loader.Load()
		loaded <- err
	}()
	select {
	case err := <-loaded:
		return suite, err
	case <-interrupted:
		return nil, fmt.Errorf("%w while the suite was being loaded", trial.ErrInterrupted)
	}
}

// config loads the suite and picks the candidate.
func (a *app) config() (runner.Config, error) {
	suite, err := a.loadSuite()
	if err != nil {
		return runner.Config{}, err
	}
	candidate, err := suite.Candidate(a.candidate)
	return runner.Config{
		Suite: suite, Candidate: candidate, Jobs: a.jobs, Again: a.again, Site: a.site,
		Version: version(), Typed: a.typed(), Progress: a.progress(),
	}, err
}

// withConfig makes a command's RunE of a function that needs the suite.
func (a *app) withConfig(run func(*cobra.Command, runner.Config) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, _ []string) error {
		config, err := a.config()
		if err != nil {
			return err
		}
		return a.traced(cmd, config, run)
	}
}

func (a *app) candidateFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.candidate, "candidate", "", "the candidate's `NAME`, if the suite has several")
	a.complete(cmd, "candidate", func(s *schema.Suite) []string { return slices.Sorted(maps.Keys(s.Candidates)) })
}

// The defaults of --jobs, as the help words them.
const (
	perCPU   = "one for each CPU"
	perAgent = "the CPUs; up to 16 with a model"
)

func (a *app) jobsFlag(cmd *cobra.Command, usual string) {
	cmd.Flags().VarP(count{&a.jobs, 1, maxJobs}, "jobs", "j", "run up to `N` trials at once")
	cmd.Flag("jobs").DefValue = usual
}

// trialFlags adds the flags of every command that runs the candidate.
func (a *app) trialFlags(cmd *cobra.Command) {
	a.candidateFlag(cmd)
	a.jobsFlag(cmd, perAgent)
	cmd.Flags().StringVar(&a.trace, "trace", "", "write the run's OpenTelemetry spans to `FILE`")
	a.resumeFlag(cmd)
}

func (a *app) filterFlags(cmd *cobra.Command, f *runner.Filter) {
	cmd.Flags().StringArrayVar(&f.Tasks, "task", nil, "only tasks whose id matches `GLOB` (repeatable)")
	cmd.Flags().StringArrayVar(&f.Tags, "tag", nil, "only tasks with this `TAG` (repeatable)")
	a.complete(cmd, "task", (*schema.Suite).TaskIDs)
	a.complete(cmd, "tag", func(s *schema.Suite) (tags []string) {
		for _, t := range s.Tasks {
			tags = append(tags, t.Tags...)
		}
		return slices.Compact(slices.Sorted(slices.Values(tags)))
	})
}

func trialsFlag(cmd *cobra.Command, trials *int) {
	cmd.Flags().Var(count{trials, 1, 10000}, "trials", "run `N` trials of each task, in place of the suite's number")
}

func kFlag(cmd *cobra.Command, k *int) {
	cmd.Flags().Var(count{k, 1, 10000}, "k", "give pass@k and pass^k for this `K`, in place of all trials")
}

// complete offers values from the suite for a flag in the shell.
func (a *app) complete(cmd *cobra.Command, flag string, values func(*schema.Suite) []string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
		suite, err := a.loadSuite()
		if err != nil {
			return nil, cobra.ShellCompDirectiveError
		}
		return values(suite), cobra.ShellCompDirectiveNoFileComp
	})
}

// A count is a flag for a whole number within bounds.
type count struct {
	value     *int
	low, high int
}

func (c count) String() string { return strconv.Itoa(*c.value) }
func (c count) Type() string   { return "int" }

func (c count) Set(s string) error {
	n, err := strconv.Atoi(s)
	if err != nil || n < c.low || n > c.high {
		return fmt.Errorf("want a whole number from %d to %d", c.low, c.high)
	}
	*c.value = n
	return nil
}
