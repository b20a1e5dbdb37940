package wording

import (
	"errors"
	"strconv"
	"strings"

	"evalgate/gate"
	"evalgate/internal/text"
)

// Beside returns the named command for the same suite and candidate as typed.
func Beside(typed gate.Command, name string, flags ...gate.Flag) gate.Command {
	c := gate.Command{Name: name, Dir: typed.Dir, Candidate: typed.Candidate, Flags: flags}
	if name == "runs" { // it lists every candidate's
		c.Candidate = ""
	}
	return c
}

// Line spells a command out for a shell.
func Line(c gate.Command) string {
	words := append([]string{"evalgate"}, strings.Fields(c.Name)...)
	option := func(name, value string) {
		if value != "" {
			words = append(words, name, value)
		}
	}
	if c.Run != "" && c.Name == "show" {
		words = append(words, c.Run)
	}
	option("-C", c.Dir)
	option("--candidate", c.Candidate)
	if c.Run != "" && c.Name != "show" {
		words = append(words, "--resume="+c.Run)
	}
	option("--task", c.Task)
	if c.Trial != nil {
		option("--trial", strconv.Itoa(*c.Trial))
	}
	for _, f := range c.Flags {
		switch {
		case f.Value == "":
			words = append(words, "--"+f.Name)
		case f.Name == "reuse": // its value is optional, so it must be attached
			words = append(words, "--"+f.Name+"="+f.Value)
		default:
			option("--"+f.Name, f.Value)
		}
	}
	words = append(words, c.Args...)
	for i, word := range words {
		words[i] = text.ShellWord(word)
	}
	return strings.Join(words, " ")
}

// A suggestion is an error that ends with a command to run.
type suggestion struct {
	error
	joint string // between the error and the command
	name  string
	flags []gate.Flag
}

// Suggest returns err followed by a space and the named command.
func Suggest(err error, name string, flags ...gate.Flag) error {
	return &suggestion{err, " ", name, flags}
}

// Prescribe is Suggest with a colon before the command.
func Prescribe(err error, name string, flags ...gate.Flag) error {
	return &suggestion{err, ": ", name, flags}
}

func (s *suggestion) Error() string { return s.beside(gate.Command{}) }
func (s *suggestion) Unwrap() error { return s.error }

func (s *suggestion) beside(typed gate.Command) string {
	return s.error.Error() + s.joint + Line(Beside(typed, s.name, s.flags...))
}

// Error returns the text of err. A command that it suggests is for the same suite and candidate as typed.
func Error(err error, typed gate.Command) string {
	s, ok := errors.AsType[*suggestion](err)
	if !ok {
		return err.Error()
	}
	// The errors that wrap it have taken their copy of its text already.
	return strings.Replace(err.Error(), s.Error(), s.beside(typed), 1)
}
