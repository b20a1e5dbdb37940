package main

import (
	"io"

	"evalgate/internal/runner"
	"evalgate/internal/triage"
)

type digestText struct {
	Digest string `json:"digest"`
}

// printDigest prints a stored run's failures in at most limit bytes.
func (a *app) printDigest(stored runner.Result, limit int) error {
	if stored.Report == nil {
		return errNoTrials
	}
	suite, err := a.loadSuite()
	if err != nil {
		return err
	}
	visible, _ := suite.Split()
	written, err := triage.Write(stored.Report, stored.Records(), visible, limit)
	if err != nil {
		return err
	}
	return printValue(a, digestText{written}, func(w io.Writer, d digestText) error {
		_, err := io.WriteString(w, d.Digest)
		return err
	})
}
