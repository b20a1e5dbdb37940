package evolve

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"evalgate/internal/fileset"
	"evalgate/internal/history"
	"evalgate/schema"
)

// state is what an evolution stores between steps, so that it can be resumed.
// The trials of the step that was under way are in their own journal.
type state struct {
	Fingerprint string // of the tasks and the candidate that it began with
	Branch      string
	Commit      string
	Kept        int
	Files       fileset.Set    // with the kept changes
	Start       *schema.Report // the baseline of the files that it began with
	Baseline    *schema.Report // that of Files
	Digest      string         // of Files; "" until it is needed
	Proposal    *proposal      // of the round under way
	Rounds      []Round

	file string
	lock *flock.Flock
}

func (e *evolution) openState(ctx context.Context) error {
	h := sha256.New()
	for _, t := range e.Suite.Tasks {
		fmt.Fprintf(h, "%q %s %q\n", t.ID, t.Digest, t.Tags)
	}
	e.source.files.Hash(h)
	dir, err := history.Store{Root: e.Suite.Root}.Prepare()
	if err = errors.Join(err, json.NewEncoder(h).Encode(e.Candidate)); err != nil {
		return err
	}
	fresh := state{
		Fingerprint: fmt.Sprintf("%x", h.Sum(nil)), Commit: e.repo.Head(ctx), Files: e.source.files,
		Branch: "evolve/" + time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4]),
		file:   filepath.Join(dir, "evolve-"+e.Candidate.Name+".json"), lock: flock.New(filepath.Join(dir, "evolve-"+e.Candidate.Name+".lock")),
	}
	if locked, err := fresh.lock.TryLock(); !locked {
		return errors.Join(err, fmt.Errorf("candidate %q is being evolved already; wait for that to end", e.Candidate.Name))
	}
	e.state = &fresh
	data, err := os.ReadFile(fresh.file)
	if !e.Resume || errors.Is(err, fs.ErrNotExist) {
		return e.save()
	}
	stored := state{file: fresh.file, lock: fresh.lock}
	if err = errors.Join(err, json.Unmarshal(data, &stored)); err == nil && stored.Fingerprint != fresh.Fingerprint {
		err = errors.New("the tasks or the candidate have changed")
	}
	if e.state = &stored; err != nil {
		return errors.Join(fmt.Errorf("cannot resume: %w; start again without --resume", err), fresh.lock.Close())
	}
	return nil
}

func (s *state) save() error {
	data, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return renameio.WriteFile(s.file, data, 0o600, renameio.WithTempDir(filepath.Dir(s.file)))
}

// finish leaves nothing to resume.
func (s *state) finish() error { return os.Remove(s.file) }
