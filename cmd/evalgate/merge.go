package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"evalgate/internal/shard"
)

func init() { commands = append(commands, (*app).mergeCommand) }

func (a *app) mergeCommand() *cobra.Command {
	var finish bool
	cmd := &cobra.Command{
		Use:   "merge FILE...",
		Short: "Join shards into the report, verdict or baseline of the whole",
		Long: `Join the JSON that every shard of a run, gate or baseline update printed, and
finish that command as one machine would have. Run it in the same checkout.

A missing, repeated or foreign shard exits 2.
` + exitCodes,
		Example: "  evalgate merge shards/*.json",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, files []string) (err error) {
			parts := make([]*shard.Part, len(files))
			for i, file := range files {
				if err := a.checkFile(file); err != nil {
					return err
				}
				if parts[i], err = shard.Read(file); err != nil {
					return err
				}
			}
			merged, err := shard.Join(parts)
			if err != nil {
				return err
			}
			merged.Finish = finish
			a.site = merged
			a.merging = files
			target, err := a.repeat(cmd.Root(), merged)
			if err != nil {
				return fmt.Errorf("%s: %w", files[0], err)
			}
			target.SetContext(cmd.Context())
			if cmd.Flags().Changed("accept-regressions") {
				if err := target.Flags().Set("accept-regressions", cmd.Flag("accept-regressions").Value.String()); err != nil {
					return fmt.Errorf("--accept-regressions is for the shards of baseline update: %w", err)
				}
			}
			return target.RunE(target, nil)
		},
	}
	a.resultFlags(cmd)
	a.jobsFlag(cmd, perAgent)
	cmd.Flags().BoolVar(&finish, "finish", false, "make any trials that the suite's test needs and no shard made")
	cmd.Flags().String("accept-regressions", "", "for baseline update: record it despite regressions, with this `REASON`")
	return cmd
}

// repeat returns the command that the shards ran, with their flags set.
func (a *app) repeat(root *cobra.Command, whole *shard.Joined) (*cobra.Command, error) {
	if !slices.ContainsFunc(shardable, func(path []string) bool { return slices.Equal(path, whole.Command) }) {
		return nil, fmt.Errorf("%q is not a command that can be sharded", strings.Join(whole.Command, " "))
	}
	target, _, err := root.Find(whole.Command)
	if err != nil {
		return nil, err
	}
	if target.Flag("output") == nil && a.wantsReport() {
		return nil, fmt.Errorf("%s prints a table or json, and takes no --output", target.CommandPath())
	}
	for name, values := range whole.Flags {
		for _, value := range values {
			if slices.Contains(localFlags, name) || target.Flags().Set(name, value) != nil {
				return nil, fmt.Errorf("the shard has the flag --%s %q, which %s does not take", name, value, target.CommandPath())
			}
		}
	}
	return target, nil
}
