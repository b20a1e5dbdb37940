package main

import (
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"evalgate/schema"
)

// release is set by the linker in release builds.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

type buildInfo struct {
	Version  string `json:"version"`
	Platform string `json:"platform"`
}

func init() { commands = append(commands, (*app).versionCommand) }

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:         "version",
		Annotations: onlyPrints,
		Short:       "Print evalgate's version",
		Args:        cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return printValue(a, buildInfo{version(), schema.Platform}, func(w io.Writer, b buildInfo) error {
				_, err := fmt.Fprintf(w, "evalgate %s %s\n", b.Version, b.Platform)
				return err
			})
		},
	}
	a.formatFlag(cmd, "json", "table")
	return cmd
}
