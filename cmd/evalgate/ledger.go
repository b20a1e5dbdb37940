package main

import (
	"slices"

	"github.com/spf13/cobra"

	"evalgate/internal/load"
	"evalgate/internal/outputs"
	"evalgate/internal/store"
)

// noteOutputs makes each command that prints results, of cmd and those under
// it, list the files that they go to in the suite's ledger.
func (a *app) noteOutputs(cmd *cobra.Command) {
	for _, child := range cmd.Commands() {
		a.noteOutputs(child)
	}
	run := cmd.RunE
	if run == nil || cmd.Flag("format") == nil || cmd.Name() == "version" {
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.enter(a.resultFiles(cmd, args), outputs.Ledger.Announce)
		err := run(cmd, args)
		a.enter(a.resultFiles(cmd, args), outputs.Ledger.Settle)
		return err
	}
}

// resultFiles returns the files in which a command's results are, or will be.
func (a *app) resultFiles(cmd *cobra.Command, args []string) []string {
	if digested, _ := cmd.Flags().GetBool("digest"); digested {
		return nil // a digest is made to be given to an agent
	}
	files := []string{a.trace, outputs.Redirected(a.stdout), outputs.Redirected(a.stderr)}
	files = append(files, outputs.Piped(a.stdout, a.stderr)...)
	for _, f := range a.outputs {
		files = append(files, f.path)
	}
	if cmd.Name() == "merge" { // other machines wrote these
		files = append(files, args...)
	}
	return slices.DeleteFunc(slices.Compact(files), func(name string) bool { return name == "" })
}

// enter notes files in the suite's ledger. With no suite there is no trial to keep them from.
func (a *app) enter(files []string, note func(outputs.Ledger, string) error) {
	if len(files) == 0 {
		return
	}
	root, err := load.FindRoot(a.dir)
	if err != nil {
		return
	}
	state, err := store.Of(root).Prepare()
	for _, name := range files {
		if err == nil {
			err = note(outputs.Ledger{State: state}, name)
		}
	}
	if err != nil {
		a.progress().Noticef("keep this command's output out of the candidate's files: %v", err)
	}
}
