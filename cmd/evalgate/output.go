package main

import (
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"evalgate/gate"
	"evalgate/internal/render"
	"evalgate/internal/runner"
	"evalgate/internal/text"
	"evalgate/schema"
)

// A choice is a flag whose value is one of a few names.
type choice struct {
	value *string
	names []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

func (c choice) Set(s string) error {
	if !slices.Contains(c.names, s) {
		return fmt.Errorf("want one of %s", strings.Join(c.names, ", "))
	}
	*c.value = s
	return nil
}

func (a *app) formatFlag(cmd *cobra.Command, names ...string) {
	a.format = "table"
	cmd.Flags().Var(choice{&a.format, names}, "format", "print the result as `FORMAT`: "+strings.Join(names, ", "))
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp))
}

// resultFlags adds the flags of a command that prints a report or a decision.
func (a *app) resultFlags(cmd *cobra.Command) {
	a.formatFlag(cmd, slices.Sorted(maps.Keys(render.Formats))...)
}

// printResult prints a report or a decision in the chosen format.
func (a *app) printResult(result runner.Result) error {
	a.completeRemedies(result.Decision)
	return render.Formats[a.format](a.stdout, render.View{Report: result.Report, Decision: result.Decision})
}

// printValue prints any other result, as JSON or through table.
func printValue[T any](a *app, value T, table func(io.Writer, T) error) error {
	if a.format == "json" {
		return schema.WriteJSON(a.stdout, value)
	}
	return table(a.stdout, value)
}

var suggestedCommand = regexp.MustCompile(`evalgate (baseline update|baseline list|gate|run|show)\b`)

// completeCommands gives each command that advice suggests this one's -C and
// --candidate, so that it can be pasted as it is.
func (a *app) completeCommands(advice string) string {
	return suggestedCommand.ReplaceAllStringFunc(advice, func(command string) string {
		if a.dir != "." {
			command += " -C " + text.ShellWord(a.dir)
		}
		if a.candidate != "" && !strings.HasPrefix(command, "evalgate show") {
			command += " --candidate " + text.ShellWord(a.candidate)
		}
		return command
	})
}

func (a *app) completeRemedies(d *gate.Decision) {
	for i := 0; d != nil && i < len(d.Findings); i++ {
		d.Findings[i].Remedy = a.completeCommands(d.Findings[i].Remedy)
	}
}
