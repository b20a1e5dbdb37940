package store

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"evalgate/internal/trial"
)

// openJournal opens the journal for appending, cut to size bytes.
func (r *Run) openJournal(size int64) (err error) {
	if r.journal, err = os.OpenFile(r.path(journalFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644); err != nil {
		return err
	}
	return r.journal.Truncate(size)
}

// An entry is a line of a journal.
type entry struct {
	trial.Record
	Stamp trial.Stamp `json:"stamp,omitzero"`
}

// Append journals a finished trial, in one write.
func (r *Run) Append(record trial.Record) error {
	return json.NewEncoder(r.journal).Encode(entry{record, record.Stamp})
}

// Records calls visit for each journalled trial. A last line that was cut short is
// left out. An error that was tried again on a resume comes before the trial that took its number.
func (r *Run) Records(visit func(trial.Record)) error {
	_, err := r.readJournal(visit)
	return err
}

// readJournal is Records, and also returns how many bytes the trials take.
func (r *Run) readJournal(visit func(trial.Record)) (size int64, err error) {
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
		var e entry
		if err == nil {
			err = json.Unmarshal(line, &e)
		}
		if err != nil {
			return 0, fmt.Errorf("%s:%d: %w; start again without --resume", f.Name(), n, err)
		}
		size += int64(len(line))
		e.Record.Stamp = e.Stamp
		visit(e.Record)
	}
}
