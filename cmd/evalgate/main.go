// Evalgate blocks a pull request when it makes an AI agent worse.
package main

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"evalgate/gate"
	_ "evalgate/internal/ballast" // for a quicker start
	"evalgate/internal/render/wording"
	"evalgate/internal/runaway"
	"evalgate/internal/text"
	"evalgate/internal/trial"
)

func main() {
	// Running trials end with their supervisors, and the next run sweeps up after them.
	runaway.OnOverrun(func(err error) {
		printError(os.Stderr, err.Error())
		os.Exit(exitCode(gate.Inconclusive, err))
	})
	os.Exit(execute(os.Args[1:], os.Stdout, os.Stderr))
}

func execute(args []string, stdout, stderr io.Writer) int {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	go func() {
		<-signals
		signal.Stop(signals) // a second one ends evalgate at once
		cancel(trial.ErrInterrupted)
	}()

	a := &app{stdout: stdout, stderr: stderr, interrupted: ctx.Done()}
	root := a.rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err != nil {
		printError(stderr, strings.TrimSpace(wording.Error(err, a.typed())))
	}
	if a.running == nil && err == nil { // cobra printed help or completions
		return exitCode(gate.Pass, nil)
	}
	return exitCode(a.verdict, err)
}

func printError(stderr io.Writer, message string) {
	fmt.Fprint(stderr, text.Indent(text.Block(message), "evalgate: "))
}

// exitCode is the one place that picks the exit code. Only a pass gives 0.
func exitCode(verdict gate.Verdict, err error) int {
	switch {
	case err != nil:
		return 2
	case verdict == gate.Drifted:
		return 3
	case verdict == gate.Unsound:
		return 4
	case verdict == gate.Regression:
		return 1
	case verdict == gate.Pass:
		return 0
	}
	return 5
}

const exitCodes = `
Exit codes:
  0  passed                                 3  drift
  1  a regression, threshold or invariant   4  an unsound task
  2  bad usage, suite or baseline           5  inconclusive`

// commands holds a constructor for each command. A command's file adds its own.
var commands []func(*app) *cobra.Command

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "evalgate",
		Long:          "evalgate blocks a pull request when it makes an AI agent worse." + exitCodes,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.PersistentFlags().StringVarP(&a.dir, "dir", "C", ".", "use the suite in or above `DIR`")
	_ = root.MarkPersistentFlagDirname("dir")
	for _, command := range commands {
		root.AddCommand(command(a))
	}
	a.addShardFlags(root)
	a.noteOutputs(root)
	a.follow(root)
	return root
}

// onlyPrints marks a command that gives no verdict. Any other exits 5 unless it reaches one.
var onlyPrints = map[string]string{"onlyPrints": "true"}

// follow makes cmd and the commands under it note that they are running.
func (a *app) follow(cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		a.follow(sub)
	}
	run := cmd.RunE
	if run == nil {
		return
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		a.running = cmd
		err := run(cmd, args)
		if err == nil && maps.Equal(cmd.Annotations, onlyPrints) {
			a.verdict = gate.Pass
		}
		return err
	}
}
