package main

import (
	"strings"

	"github.com/spf13/cobra"

	"evalgate/gate"
	"evalgate/internal/runner"
	"evalgate/internal/tracing"
)

// traced runs a command as one trace, if it is a command that takes --trace.
func (a *app) traced(cmd *cobra.Command, config runner.Config, run func(*cobra.Command, runner.Config) error) error {
	if cmd.Flag("trace") == nil {
		return run(cmd, config)
	}
	ctx, finish, err := tracing.Start(cmd.Context(), tracing.Options{
		Command: strings.TrimPrefix(cmd.CommandPath(), "evalgate "), Suite: config.Suite.Name, Version: config.Version, File: a.trace,
	})
	if err != nil {
		return err
	}
	cmd.SetContext(ctx)
	verdict := "error"
	if err = run(cmd, config); err == nil {
		verdict = string(a.verdict)
	}
	if err := finish(verdict, verdict == string(gate.Pass)); err != nil {
		config.Progress.Noticef("the trace was not exported in full: %v", err)
	}
	return err
}
