package evolve

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"evalgate/internal/fileset"
	"evalgate/internal/harness"
	"evalgate/internal/scratch"
	"evalgate/internal/store"
	"evalgate/schema"
)

// state is what an evolution stores between steps, so that it can be resumed.
// The trials of the step that was under way are in their own journal.
type state struct {
	Fingerprint string // of the tasks and the candidate that it began with
	Branch      string
	Commit      string
	Wanted      int // rounds in all
	Kept        int
	Temp        string         // the folder that versions are staged in
	Files       fileset.Set    // with the kept changes
	Start       *schema.Report // the baseline of the files that it began with
	Baseline    *schema.Report // that of Files
	Digest      string         // of Files; "" until it is needed
	Proposal    *proposal      // of the round under way
	Alone       []*Trial       // its first changes, as far as they have been tried alone
	Rounds      []Round

	file string
	lock *flock.Flock
}

// fingerprint stands for all that must stay as it is for an evolution to be resumed.
func (e *evolution) fingerprint(ctx context.Context) (string, error) {
	h := sha256.New()
	for _, t := range e.Suite.Tasks {
		fmt.Fprintf(h, "%q %s %q\n", t.ID, t.Digest, t.Tags)
	}
	fmt.Fprintf(h, "%q\n", e.Suite.Evolve.HeldOut)
	candidate, err := harness.Declared(ctx, e.Suite, e.Candidate)
	seen := harness.Contents(ctx, e.Suite, slices.Concat(e.Candidate.Files, e.Candidate.Read, e.Suite.Read))
	fmt.Fprintln(h, candidate, seen)
	return fmt.Sprintf("%x", h.Sum(nil)), err
}

// openState locks the candidate's state, and begins or resumes it.
func (e *evolution) openState(ctx context.Context) error {
	dir, err := store.Of(e.Suite.Root).Prepare()
	if err != nil {
		return err
	}
	name := filepath.Join(dir, "evolve-"+url.PathEscape(e.Candidate.Name))
	e.state = &state{file: name + ".json", lock: flock.New(name + ".lock")}
	if locked, err := e.lock.TryLock(); !locked {
		return cmp.Or(err, fmt.Errorf("candidate %q is being evolved already; wait for that to end", e.Candidate.Name))
	}
	if err = e.load(ctx); err == nil {
		err = e.save()
	}
	if err != nil {
		e.close()
	}
	return err
}

func (e *evolution) load(ctx context.Context) error {
	fingerprint, err := e.fingerprint(ctx)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(e.file)
	if err == nil {
		err = json.Unmarshal(data, e.state)
	}
	e.removeTemp() // of an evolution that was killed
	switch {
	case !e.Resume, errors.Is(err, fs.ErrNotExist), e.Store.Committed(ctx):
		if err := e.Store.Clear(); err != nil {
			return err
		}
		if e.Resume {
			e.Progress.Noticef("there is no unfinished evolution to resume; starting a new one")
		}
		e.state = &state{
			Fingerprint: fingerprint, Commit: e.repo.Head(ctx), Files: e.source.files, file: e.file, lock: e.lock,
			Branch: "evolve/" + time.Now().UTC().Format("20060102-150405-") + strings.ToLower(rand.Text()[:4]),
		}
	case err != nil:
		return fmt.Errorf("cannot resume from %s: %w; start again without --resume", e.file, err)
	case e.Fingerprint != fingerprint:
		return errors.New("cannot resume: the tasks or the candidate have changed; undo that, or start again without --resume")
	}
	e.Temp, err = os.MkdirTemp("", tempPrefix)
	return err
}

const tempPrefix = scratch.Prefix + "evolve-"

func (s *state) removeTemp() {
	if strings.HasPrefix(filepath.Base(s.Temp), tempPrefix) {
		_ = scratch.Remove(s.Temp) // it holds only copies
	}
}

func (s *state) close() {
	s.removeTemp()
	_ = s.lock.Close() // the process is about to end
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
