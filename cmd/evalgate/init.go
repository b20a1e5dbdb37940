package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"evalgate/examples/workflows"
	"evalgate/gate"
	"evalgate/internal/load"
	"evalgate/internal/scaffold"
	"evalgate/internal/text"
	"evalgate/schema"
)

func init() { commands = append(commands, (*app).initCommand) }

func (a *app) initCommand() *cobra.Command {
	var workflow bool
	var action, template string
	cmd := &cobra.Command{
		Use:         "init",
		Annotations: onlyPrints,
		Short:       "Write a small working suite",
		Long: `Write a suite with a few tasks and a scripted agent, in the current folder or in
-C DIR, which is created. If the folder has evaluations for pytest, promptfoo, Inspect
or Harbor, write a suite that gates those instead. Nothing is overwritten.

With --workflow, also write the GitHub workflows, or only those if the suite is there.`,
		Example: "  evalgate init -C evals --workflow",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if workflow {
				return a.initWithWorkflows(cmd.Context(), action, template)
			}
			if cmd.Flags().Changed("action") {
				return errors.New("--action needs --workflow")
			}
			plan, err := scaffold.Start(cmd.Context(), a.dir, template)
			if err != nil {
				return err
			}
			return a.writeScaffold(plan, a.firstBaseline())
		},
	}
	cmd.Flags().BoolVar(&workflow, "workflow", false, "write the GitHub workflows that gate and record baselines")
	cmd.Flags().StringVar(&action, "action", workflows.Action, "the action to use: `OWNER/REPO@REF` or ./FOLDER")
	cmd.Flags().StringVar(&template, "template", "",
		"the `KIND` of suite: code, qa, pytest, promptfoo, inspect or harbor")
	cmd.AddCommand(a.initTaskCommand())
	return cmd
}

func (a *app) firstBaseline() string {
	return a.suggest("baseline update") + " && " + a.suggest("gate")
}

func (a *app) initWithWorkflows(ctx context.Context, action, template string) error {
	files, err := scaffold.Workflows(ctx, a.dir, action)
	if err != nil {
		return err
	}
	var plan scaffold.Plan
	var next []string
	if _, err := os.Stat(filepath.Join(a.dir, schema.SuiteFile)); err != nil || template != "" {
		plan, err = scaffold.Start(ctx, a.dir, template)
		if err != nil {
			return err
		}
		next = append(next, a.firstBaseline())
	}
	plan.Files = append(plan.Files, files...)
	if action == workflows.Action {
		next = append(next, "in both workflows, replace "+action+" with your copy of the evalgate repository")
	}
	return a.writeScaffold(plan, next...)
}

func (a *app) initTaskCommand() *cobra.Command {
	var from commitFlags
	cmd := &cobra.Command{
		Use:         "task ID",
		Annotations: onlyPrints,
		Short:       "Write a task to fill in, or make one from a commit",
		Long: `Write a task that fails until it is filled in.

With --from-commit, make it from a fix: start at the commit's parent, hide its tests,
and take the rest as the reference solution. Both sides are run, and some test must
turn from failing to passing. A range A..B makes a task ID-<commit> of each that can.

Exits 2 if no task was written.`,
		Example: "  evalgate init task fix-pager\n  evalgate init task fix --from-commit v1.2.0..main",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("init task needs one id, such as fix-pager")
			}
			root, err := load.FindRoot(a.dir)
			if err != nil {
				return err
			}
			if from.revisions != "" {
				return a.initFromCommits(cmd.Context(), root, args[0], from)
			}
			if from != (commitFlags{}) || cmd.Flags().Changed("from-commit") {
				return errors.New("give --from-commit a commit, such as HEAD, or a range, such as v1.2.0..main")
			}
			files, err := scaffold.Task(root, args[0])
			if err != nil {
				return err
			}
			record := a.suggest("baseline update", gate.Flag{Name: "only-drifted"})
			return a.writeScaffold(scaffold.Plan{Files: files}, "fill these in, then: "+record)
		},
	}
	cmd.Flags().StringVar(&from.revisions, "from-commit", "", "make the task from the commit `REV`, or from a range")
	cmd.Flags().StringVar(&from.repo, "repo", "", "the project's `DIR`, if it is not the top of the suite's repository")
	cmd.Flags().StringVar(&from.prepare, "prepare", "", "install dependencies with `COMMAND`, not the proposed one")
	return cmd
}

// writeScaffold writes the files, and lists them, the notes and the steps that come next.
func (a *app) writeScaffold(plan scaffold.Plan, next ...string) error {
	if err := scaffold.Write(plan.Files); err != nil {
		return err
	}
	here, _ := os.Getwd()
	var out strings.Builder
	for _, f := range plan.Files {
		fmt.Fprintln(&out, "wrote", strings.TrimPrefix(f.Path, here+"/"))
	}
	for _, note := range plan.Notes {
		fmt.Fprintln(&out, "note:", note)
	}
	for _, step := range next {
		fmt.Fprintln(&out, "next:", step)
	}
	_, err := fmt.Fprintln(a.stdout, strings.TrimSpace(text.Block(out.String())))
	return err
}
