package history

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"evalgate/internal/harness"
	"evalgate/schema"
)

// openJournal opens the journal for appending, cut to size bytes.
func (r *Run) openJournal(size int64) (err error) {
	if r.journal, err = os.OpenFile(r.path(journalFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644); err != nil {
		return err
	}
	return r.journal.Truncate(size)
}

// Append journals a finished trial, in one write.
func (r *Run) Append(record harness.Record) error {
	return json.NewEncoder(r.journal).Encode(record)
}

// Records calls visit for each journalled trial. A last line that was cut short is left out.
func (r *Run) Records(visit func(harness.Record)) error {
	_, err := r.readJournal(visit)
	return err
}

// readJournal is Records, and also returns how many bytes the trials take.
func (r *Run) readJournal(visit func(harness.Record)) (size int64, err error) {
	f, err := os.Open(r.path(journalFile))
	if errors.Is(err, os.ErrNotExist) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	lines := bufio.NewReader(f)
	for n := 1; ; n++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			return size, nil
		}
		var record harness.Record
		if err == nil {
			err = json.Unmarshal(line, &record)
		}
		if err != nil {
			return 0, fmt.Errorf("%s:%d: %w; start again without --resume", f.Name(), n, err)
		}
		size += int64(len(line))
		visit(record)
	}
}

type trialKey struct {
	taskID string
	index  int
}

// Finished holds the trials that a resumed run has paid for already.
type Finished map[trialKey]schema.Sample

// Sample returns a finished trial, if there is one with this number.
func (f Finished) Sample(taskID string, index int) (schema.Sample, bool) {
	s, ok := f[trialKey{taskID, index}]
	return s, ok
}

// empty reports whether the run ended, or was ended, before any trial.
func (r *Run) empty() bool {
	info, err := os.Stat(r.path(journalFile))
	return err != nil || info.Size() == 0
}

// ErrNothingToResume means that the last such run finished, or there was none.
var ErrNothingToResume = errors.New("there is no unfinished run to resume")

// Resume reopens the newest run of h's command and candidate, if it is
// unfinished. It refuses one whose tasks or candidate have changed since.
func (s Store) Resume(h Header) (*Run, Finished, error) {
	for _, r := range s.runs() {
		var was Header
		if r.read(headerFile, &was) != nil || was.Command != h.Command || was.Candidate != h.Candidate || r.empty() {
			continue
		}
		switch {
		case r.has(finishedFile):
			return nil, nil, ErrNothingToResume
		case was.TasksDigest != h.TasksDigest:
			return nil, nil, fmt.Errorf("cannot resume run %s: the tasks have changed; undo that, or start again without --resume", r.ID)
		case was.CandidateDigest != h.CandidateDigest:
			return nil, nil, fmt.Errorf("cannot resume run %s: the candidate has changed; undo that, or start again without --resume", r.ID)
		}
		if err := r.acquire(); err != nil {
			return nil, nil, err
		}
		finished := Finished{}
		size, err := r.readJournal(func(record harness.Record) {
			finished[trialKey{record.TaskID, record.Sample.Index}] = record.Sample
		})
		if err == nil {
			err = r.openJournal(size)
		}
		if err != nil {
			_ = r.Close() // err says more
			return nil, nil, err
		}
		return r, finished, nil
	}
	return nil, nil, ErrNothingToResume
}
