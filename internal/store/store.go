// Package store keeps runs under .evalgate/runs/, one folder each: a journal of
// finished trials, then the report and the decision. It finds the trials that a
// later run may resume or reuse.
package store

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"evalgate/gate"
	"evalgate/internal/fileset"
	"evalgate/internal/render/wording"
	"evalgate/internal/reportfile"
	"evalgate/internal/text"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// idLayout is how the time at which a run began is written in its id.
const idLayout = "20060102-150405.000"

const (
	headerFile   = "run.json"
	journalFile  = "trials.jsonl"
	reportFile   = "report.json"
	decisionFile = "decision.json"
	finishedFile = "finished"
)

// A Header says what a run set out to do. A run can be resumed only under an equal one.
type Header struct {
	Command         string `json:"command"`
	Shard           string `json:"shard,omitempty"`
	Candidate       string `json:"candidate"`
	CandidateDigest string `json:"candidate_digest"` // the part of its trials' keys that they share
	TasksDigest     string `json:"tasks_digest"`     // of the keys themselves
}

// A Store is some runs of the suite in Root.
type Store struct {
	Root   string
	folder string // under the state folder
}

// Of returns the store of the runs that a suite's commands make.
func Of(root string) Store { return Store{root, "runs"} }

// Apart returns a store for the steps of a longer piece of work, which push none of the user's runs out.
func Apart(root, name string) Store { return Store{root, name} }

// Clear removes all of the store's runs.
func (s Store) Clear() error { return os.RemoveAll(s.dir()) }

// A Run is one run's folder.
type Run struct {
	ID    string
	dir   string
	store Store

	lock    *flock.Flock // held while the run is being written
	journal *os.File
}

func (s Store) dir() string { return filepath.Join(s.Root, schema.StateDir, s.folder) }

func (s Store) run(id string) *Run { return &Run{ID: id, dir: filepath.Join(s.dir(), id), store: s} }

// runs returns the stored runs, newest first.
func (s Store) runs() []*Run {
	entries, _ := os.ReadDir(s.dir())
	var runs []*Run
	for _, e := range slices.Backward(entries) {
		if e.IsDir() {
			runs = append(runs, s.run(e.Name()))
		}
	}
	return runs
}

// Prepare makes the suite's state folder, which ignores itself in git, and returns it.
func (s Store) Prepare() (string, error) {
	dir := filepath.Join(s.Root, schema.StateDir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o644)
}

// Begin starts a new run.
func (s Store) Begin(h Header) (*Run, error) {
	r := s.run(time.Now().UTC().Format(idLayout) + "-" + strings.ToLower(rand.Text()[:4]))
	if _, err := s.Prepare(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(r.dir, 0o755); err != nil {
		return nil, err
	}
	header, err := json.Marshal(h)
	if err = errors.Join(err, r.acquire()); err != nil {
		return nil, err
	}
	err = errors.Join(
		os.WriteFile(r.path(headerFile), header, 0o644),
		r.openJournal(0),
	)
	if err != nil {
		_ = r.Close() // err says more
		return nil, err
	}
	s.prune()
	return r, nil
}

// Add stores a finished run of these trials, unless there are none.
func (s Store) Add(h Header, records []trial.Record) error {
	if len(records) == 0 {
		return nil
	}
	r, err := s.Begin(h)
	if err != nil {
		return err
	}
	for _, record := range records {
		if err == nil {
			err = r.Append(record)
		}
	}
	return errors.Join(err, r.Finish(), r.Close())
}

func (r *Run) path(name string) string { return filepath.Join(r.dir, name) }

func (r *Run) has(name string) bool { return fileset.Exists(r.path(name)) }

// acquire locks the run against other processes.
func (r *Run) acquire() error {
	r.lock = flock.New(r.dir, flock.SetFlag(os.O_RDONLY))
	locked, err := r.lock.TryLock()
	if err == nil && !locked {
		err = fmt.Errorf("run %s is still going; wait for it to end", r.ID)
	}
	return err
}

// Close releases a run that Begin or Resume returned.
func (r *Run) Close() error { return errors.Join(r.journal.Close(), r.lock.Close()) }

// Save stores a run's report and decision; either may be nil.
func (r *Run) Save(report *schema.Report, decision *gate.Decision) error {
	var err error
	if report != nil {
		err = r.write(reportFile, report)
	} else {
		err = os.RemoveAll(r.path(reportFile)) // one from before a resume is not this decision's
	}
	if decision != nil {
		bare := *decision
		bare.Report = nil
		err = errors.Join(err, r.write(decisionFile, bare))
	}
	return err
}

// Finish marks the run as one with nothing left to resume.
func (r *Run) Finish() error { return os.WriteFile(r.path(finishedFile), nil, 0o644) }

func (r *Run) write(name string, v any) error {
	var data bytes.Buffer
	if err := reportfile.WriteJSON(&data, v); err != nil {
		return err
	}
	return renameio.WriteFile(r.path(name), data.Bytes(), 0o644, renameio.WithTempDir(r.dir))
}

// Find returns the run with this id, or for "" the newest that has a result.
func (s Store) Find(id string) (*Run, error) {
	var ids []string
	for _, r := range s.runs() {
		if r.ID == id || id == "" && (r.has(reportFile) || r.has(decisionFile)) {
			return r, nil
		}
		ids = append(ids, r.ID)
	}
	if id == "" {
		return nil, wording.Prescribe(fmt.Errorf("no run is stored in %s; make one with", schema.StateDir), "run")
	}
	return nil, fmt.Errorf("no stored run, baseline or file is named %q%s", id, text.Suggest(id, ids))
}

// Load returns what Save stored.
func (r *Run) Load() (report *schema.Report, decision *gate.Decision, err error) {
	if r.has(reportFile) {
		if report, err = reportfile.Read(r.path(reportFile)); err != nil {
			return nil, nil, err
		}
	}
	err = r.read(decisionFile, &decision)
	switch {
	case errors.Is(err, fs.ErrNotExist) && report == nil:
		return nil, nil, fmt.Errorf("run %s has no result yet; continue it with --resume", r.ID)
	case errors.Is(err, fs.ErrNotExist):
		return report, nil, nil
	case err != nil:
		return nil, nil, err
	}
	decision.Report = report
	return report, decision, nil
}

func (r *Run) read(name string, into any) error {
	data, err := os.ReadFile(r.path(name))
	if err == nil {
		if err = json.Unmarshal(data, into); err != nil {
			err = fmt.Errorf("%s: %w", r.path(name), err)
		}
	}
	return err
}
