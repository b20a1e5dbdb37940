package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"evalgate/internal/git"
	"evalgate/internal/render/wording"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// ErrNothingToResume means that the last such run finished, or there was none.
var ErrNothingToResume = errors.New("there is no unfinished run to resume")

// Resume reopens a run and visits its trials. With no id it takes the
// newest of h's command and candidate. It refuses one whose trials have other keys.
func (s Store) Resume(h Header, id string, visit func(trial.Record)) (*Run, error) {
	r, was, err := s.toResume(h, id)
	switch {
	case err != nil:
		return nil, err
	case !r.resumable():
		return nil, ErrNothingToResume
	case was.CandidateDigest != h.CandidateDigest:
		return nil, r.changed("the candidate has changed, or what it may read, or its sandbox")
	case was.TasksDigest != h.TasksDigest:
		return nil, r.changed("the tasks have changed")
	}
	if err := r.acquire(); err != nil {
		return nil, err
	}
	size, err := r.readJournal(func(record trial.Record) {
		record.Replayed = true
		if !record.Unjudged() {
			record.Log, record.Work = trial.Log{}, nil // the journal has these
		}
		visit(record)
	})
	if err == nil {
		err = r.openJournal(size)
	}
	if err != nil {
		_ = r.Close() // err says more
		return nil, err
	}
	return r, nil
}

func (r *Run) changed(what string) error {
	return fmt.Errorf("cannot resume run %s: %s; undo that, or start again without --resume", r.ID, what)
}

func (s Store) toResume(h Header, id string) (*Run, Header, error) {
	for _, r := range s.runs() {
		was, ok := r.header()
		same := ok && was.Command == h.Command && was.Shard == h.Shard && was.Candidate == h.Candidate
		switch {
		case r.ID == id && !same:
			err := fmt.Errorf("cannot resume run %s: it is of %q, with candidate %q; see", id, was.Title(), was.Candidate)
			return nil, was, wording.Suggest(err, "runs")
		case r.ID == id, id == "" && same && !r.empty():
			return r, was, nil
		}
	}
	if id != "" {
		return nil, Header{}, wording.Suggest(fmt.Errorf("no stored run is named %q; see", id), "runs")
	}
	return nil, Header{}, ErrNothingToResume
}

func (r *Run) header() (h Header, ok bool) {
	err := r.read(headerFile, &h)
	return h, err == nil
}

// empty reports whether the run ended, or was ended, before any trial.
func (r *Run) empty() bool {
	info, err := os.Stat(r.path(journalFile))
	return err != nil || info.Size() == 0
}

// Reuse puts on the shelf the trials of h's command and candidate that keep
// accepts and that were made within age. Of two with one number it takes the newer.
func (s Store) Reuse(h Header, age time.Duration, keep func(trial.Record) bool, shelf *trial.Shelf) {
	for _, r := range slices.Backward(s.runs()) {
		was, _ := r.header()
		if was.Command != h.Command || was.CandidateDigest != h.CandidateDigest {
			continue
		}
		// What a damaged journal does not give is paid for again.
		_ = r.Records(func(record trial.Record) {
			if time.Since(record.Made) <= age && keep(record) {
				record.Sample.Reused = true
				shelf.Put(record)
			}
		})
	}
}

// Committed reports whether git holds any of the suite's state. Whoever can
// commit could forge trials, so none of it may then be resumed or reused.
func (s Store) Committed(ctx context.Context) bool {
	return git.Repo{Dir: s.Root}.Tracks(ctx, schema.StateDir)
}
