package main

import (
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/mitchellh/go-wordwrap"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var updateDocs = flag.Bool("update-docs", false, "write docs/commands.md from the commands' help")

const (
	regenerate      = "go test ./cmd/evalgate -run TestCommandsPage -update-docs"
	generatedMarker = "<!-- The rest is generated from the help: " + regenerate + " -->\n"
)

func TestCommandsPageIsTheHelp(t *testing.T) {
	name := filepath.Join(docsRoot, "docs", "commands.md")
	page := readDoc(t, name)
	head, _, _ := strings.Cut(page, generatedMarker)
	want := head + generatedMarker + commandReference(runnable(new(app).rootCommand()))
	if *updateDocs {
		writeExample(t, name, want)
	} else if diff := cmp.Diff(page, want); diff != "" {
		t.Errorf("docs/commands.md is out of date; run: %s\n%s", regenerate, diff)
	}
}

// runnable lists the commands under parent that do more than group others.
func runnable(parent *cobra.Command) (all []*cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.Hidden && (!cmd.HasSubCommands() || cmd.HasAvailableLocalFlags()) {
			all = append(all, cmd)
		}
		all = append(all, runnable(cmd)...)
	}
	return all
}

// commandReference gives each command's help. A flag that several share is given once, at the top.
func commandReference(all []*cobra.Command) string {
	users := map[string][]string{}
	for _, cmd := range all {
		for _, line := range flagLines(cmd) {
			users[line] = append(users[line], strings.TrimPrefix(cmd.CommandPath(), "evalgate "))
		}
	}
	var page strings.Builder
	page.WriteString("\n## Shared flags\n\n| Flag | Meaning | Commands |\n|---|---|---|\n")
	for _, line := range slices.Sorted(maps.Keys(users)) {
		if len(users[line]) > 1 {
			fmt.Fprintf(&page, "%s %s |\n", line, strings.Join(users[line], ", "))
		}
	}
	for _, cmd := range all {
		fmt.Fprintf(&page, "\n## `%s %s`\n\n%s\n", cmd.Parent().CommandPath(), cmd.Use, description(cmd))
		own := slices.DeleteFunc(flagLines(cmd), func(line string) bool { return len(users[line]) > 1 })
		if len(own) > 0 {
			fmt.Fprintf(&page, "\n| Flag | Meaning |\n|---|---|\n%s\n", strings.Join(own, "\n"))
		}
	}
	return page.String()
}

// codeInHelp is what Markdown should set as code: flags, definitions and paths with a placeholder.
var codeInHelp = regexp.MustCompile(`\B--[\w-]+|\B-C\b|#[A-Z]\w+|\S*<\w+>(?:\S*\w)?`)

func description(cmd *cobra.Command) string {
	text := strings.Replace(cmd.Long, exitCodes, "It has the gate's [exit codes](gate.md#exit-codes).", 1)
	if text == "" {
		text = cmd.Short + "."
	}
	text = codeInHelp.ReplaceAllString(strings.Join(strings.Fields(text), " "), "`$0`")
	return wordwrap.WrapString(text, 120)
}

// flagLines returns a table's row for each of a command's own flags.
func flagLines(cmd *cobra.Command) (lines []string) {
	cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
		alone := pflag.NewFlagSet("", pflag.ContinueOnError)
		alone.AddFlag(f)
		// pflag prints the flag, a gap and its meaning, and nothing for a hidden one.
		if name, meaning, ok := strings.Cut(strings.TrimSpace(alone.FlagUsages()), "  "); ok {
			meaning = codeInHelp.ReplaceAllString(strings.TrimSpace(meaning), "`$0`")
			lines = append(lines, fmt.Sprintf("| `%s` | %s |", name, meaning))
		}
	})
	return lines
}
