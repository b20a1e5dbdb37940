package main

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"evalgate/internal/runner"
)

// defaultReuseAge is how old a trial may be for --reuse with no value.
const defaultReuseAge = "168h"

// A resumeFlag is --resume, alone for the newest run or with a run's id.
type resumeFlag struct{ *runner.Again }

func (f resumeFlag) String() string { return f.Run }
func (f resumeFlag) Type() string   { return "string" }

func (f resumeFlag) Set(s string) error {
	on, err := strconv.ParseBool(s)
	if err != nil {
		f.Resume, f.Run = true, s
		return nil
	}
	f.Resume, f.Run = on, ""
	return nil
}

// A reuseFlag is --reuse, alone or with the age of the oldest trial to take.
type reuseFlag struct{ *runner.Again }

func (f reuseFlag) Type() string { return "string" }

func (f reuseFlag) String() string {
	if f.Reuse == 0 {
		return ""
	}
	return f.Reuse.String()
}

func (f reuseFlag) Set(s string) error {
	if on, err := strconv.ParseBool(s); err == nil {
		s = "0s"
		if on {
			s = defaultReuseAge
		}
	}
	age, err := time.ParseDuration(s)
	if err != nil || age < 0 {
		return errors.New("want an age, such as 24h")
	}
	f.Reuse = age
	return nil
}

func (a *app) resumeFlag(cmd *cobra.Command) {
	cmd.Flags().Var(resumeFlag{&a.again}, "resume",
		"go on from the finished trials of the last run; --resume=`RUN` names one")
	cmd.Flag("resume").NoOptDefVal = "true"
	cmd.Args = noStrayValue
}

func (a *app) reuseFlag(cmd *cobra.Command) {
	cmd.Flags().Var(reuseFlag{&a.again}, "reuse",
		"reuse stored trials of the same agent and task; --reuse=`AGE` caps their age")
	cmd.Flag("reuse").NoOptDefVal = defaultReuseAge
	cmd.Args = noStrayValue
}

// noStrayValue allows no arguments. One is most likely a flag's optional value, which a space cut off.
func noStrayValue(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	name := "resume"
	if _, err := time.ParseDuration(args[0]); err == nil {
		name = "reuse"
	}
	if cmd.Flags().Changed(name) {
		return fmt.Errorf("--%[1]s takes its value after =, as in --%[1]s=%[2]s", name, args[0])
	}
	return cobra.NoArgs(cmd, args)
}
