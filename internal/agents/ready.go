package agents

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"evalgate/schema"
)

// Program returns the path of a candidate's program; "" if it names none.
func Program(suite *schema.Suite, c *schema.Candidate) (string, error) {
	if c.Program == "" {
		return "", nil
	}
	name, fault := c.Program, "is not on PATH"
	if strings.Contains(name, "/") {
		name, fault = suite.Path(name), "is not a file that can be run"
	}
	path, err := exec.LookPath(name)
	if err == nil {
		return path, nil
	}
	remedy := "install it"
	if c.Install != "" {
		remedy += " with `" + c.Install + "`"
	}
	return "", fmt.Errorf("candidate %q needs %q, which %s; %s", c.Name, c.Program, fault, remedy)
}

// Ready returns an error for each thing that a candidate needs and this machine lacks.
func Ready(suite *schema.Suite, c *schema.Candidate) error {
	var lacks Lacks
	if _, err := Program(suite, c); err != nil {
		lacks = append(lacks, err)
	}
	if len(c.Keys) > 0 && !slices.ContainsFunc(c.Keys, func(name string) bool { return os.Getenv(name) != "" }) {
		lacks = append(lacks, fmt.Errorf("candidate %q has no key; set %s, since a trial cannot see the logins "+
			"in your home folder (if it needs none, give it `keys: []`)", c.Name, strings.Join(c.Keys, " or ")))
	}
	if c.Git {
		if _, missing := exec.LookPath("git"); missing != nil {
			lacks = append(lacks, fmt.Errorf("candidate %q has `git: true`, and git is not on PATH; install it", c.Name))
		}
	}
	if lacks == nil {
		return nil
	}
	return lacks
}

// Lacks is the error of Ready: one for each thing that is missing.
type Lacks []error

func (l Lacks) Error() string { return errors.Join(l...).Error() }

// OnHost returns a candidate less what it needs only inside the suite's images, or builds itself.
func OnHost(suite *schema.Suite, c *schema.Candidate) *schema.Candidate {
	onHost := *c
	if suite.AllImages() {
		onHost.Program, onHost.Git = "", false
	}
	if c.BuildsProgram() {
		onHost.Program = ""
	}
	return &onHost
}
