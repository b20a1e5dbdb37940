package verify

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"evalgate/internal/runaway"
	"evalgate/internal/sandbox"
	"evalgate/internal/text"
	"evalgate/schema"
)

// checkerName is the name under which this program checks one file and ends.
// A check cannot be interrupted and the candidate chooses its input, so it
// gets a process whose crash or overrun costs nothing else.
const checkerName = "evalgate-data-check"

func init() {
	if len(os.Args) == 1 && os.Args[0] == checkerName {
		serveCheck()
	}
}

// exitFatal is Go's status for what cannot be recovered from, such as a stack that overflows.
const exitFatal = 2

// maxFindingBytes bounds the reasons for a mismatch, of which each row of a large file may have one.
const maxFindingBytes = 64 << 10

// A dataCheck is a file, and all that is needed to judge it.
type dataCheck struct {
	Format     string
	Data       []byte
	CUE        cueConstraint
	JSONSchema []byte
	Hidden     map[string][]byte // the files that JSONSchema refers to
}

// A dataFinding is the outcome of a check.
type dataFinding struct {
	Invalid, Mismatch, Unchecked string // at most one is set, to the reason
}

// run makes the check in a process of its own.
func (c dataCheck) run(ctx context.Context) (finding dataFinding, err error) {
	var request, stderr bytes.Buffer
	self, err := sandbox.SelfPath()
	if err := errors.Join(err, gob.NewEncoder(&request).Encode(c)); err != nil {
		return finding, err
	}
	checker := exec.CommandContext(ctx, self)
	checker.Args = []string{checkerName}
	checker.Stdin, checker.Stderr = &request, &stderr
	checker.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // out of the way of Ctrl-C, which ctx passes on
	reply, err := checker.Output()
	if err != nil && checker.ProcessState.ExitCode() == exitFatal {
		return dataFinding{Unchecked: "it crashes the checker: " + text.FirstLine(stderr.String())}, nil
	}
	if err != nil {
		return finding, fmt.Errorf("the check ended early: %w\n%s", err, text.FirstLine(stderr.String()))
	}
	err = gob.NewDecoder(bytes.NewReader(reply)).Decode(&finding)
	return finding, err
}

// serveCheck is the other side of run. It does not return.
func serveCheck() {
	var c dataCheck
	if err := gob.NewDecoder(os.Stdin).Decode(&c); err != nil {
		fmt.Fprintln(os.Stderr, err)
		syscall.Exit(1)
	}
	findings := make(chan dataFinding)
	runaway.OnOverrun(func(err error) {
		var overrun *runaway.Overrun
		if errors.As(err, &overrun) {
			findings <- dataFinding{Unchecked: "checking it " + overrun.Limit}
		}
	})
	runaway.Watch(checkerName)
	go func() { findings <- c.judge() }()
	_ = gob.NewEncoder(os.Stdout).Encode(<-findings) // run reports a reply that is missing
	syscall.Exit(0)
}

func (c dataCheck) judge() (finding dataFinding) {
	defer func() {
		if cause := recover(); cause != nil {
			finding = dataFinding{Unchecked: fmt.Sprintf("it crashes the checker: %v", cause)}
		}
	}()
	document, err := decodeData(c.Format, c.Data)
	if err != nil {
		return dataFinding{Invalid: err.Error()}
	}
	if c.CUE != "" {
		err = c.CUE.validate(document)
	} else {
		err = c.validateJSONSchema(document)
	}
	if err != nil {
		reasons := strings.ReplaceAll(err.Error(), infinity, ".inf")
		return dataFinding{Mismatch: cmp.Or(wholeLines(reasons, maxFindingBytes), "the reason is too long to show")}
	}
	return dataFinding{}
}

// wholeLines returns the lines of s that fit in limit bytes. Part of a line could hold part of a secret, unredacted.
func wholeLines(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	return s[:max(0, strings.LastIndexByte(s[:limit], '\n'))]
}

func (c dataCheck) validateJSONSchema(document any) error {
	compiled, err := compileJSONSchema(c.JSONSchema, func(name string) ([]byte, bool) {
		data, ok := c.Hidden[name]
		return data, ok
	})
	if err != nil {
		return err
	}
	if err := compiled.Validate(document); err != nil {
		_, causes, _ := strings.Cut(err.Error(), "\n") // the first line only names the schema
		return errors.New(causes)
	}
	return nil
}

// result words a finding about the file at path, or about the answer.
func (f dataFinding) result(path, format string) Result {
	switch {
	case f.Invalid != "":
		return fail(schema.CauseDataInvalid, "%s is not valid %s: %s", path, strings.ToUpper(format), f.Invalid)
	case f.Unchecked != "":
		return fail(schema.CauseDataInvalid, "%s cannot be checked: %s", path, f.Unchecked)
	case f.Mismatch != "":
		return fail(schema.CauseDataMismatch, "%s does not match\n%s", path, f.Mismatch)
	}
	return pass
}
