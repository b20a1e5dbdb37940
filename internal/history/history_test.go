package history

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"evalgate/internal/harness"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t *testing.T, s Store, h Header, want string) {
	t.Helper()
	if r, _, err := s.Resume(h); r != nil || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("Resume(%+v) = %v, %v; want an error with %q", h, r, err, want)
	}
}

func TestResumeDropsATornLine(t *testing.T) {
	s := Store{t.TempDir()}
	r, err := s.Begin(Header{})
	must(t, err, r.Append(harness.Record{TaskID: "a"}))
	wantRefusal(t, s, Header{}, "still going")
	_, err = r.journal.WriteString(`{"task_id":"b`)
	must(t, err, r.Close())
	wantRefusal(t, s, Header{TasksDigest: "x"}, "tasks have changed")
	wantRefusal(t, s, Header{CandidateDigest: "x"}, "candidate has changed")
	r, finished, err := s.Resume(Header{})
	must(t, err, r.Append(harness.Record{TaskID: "c"}), r.Finish(), r.Close())
	ids := ""
	err = r.Records(func(r harness.Record) { ids += r.TaskID })
	if _, ok := finished.Sample("a", 0); !ok || len(finished) != 1 || ids != "ac" || err != nil {
		t.Errorf("resumed with %v, then journalled %q, %v; want a, then ac", finished, ids, err)
	}
	wantRefusal(t, s, Header{}, "no unfinished run")
}

func TestACorruptJournalIsRefusedAndLeftUnlocked(t *testing.T) {
	s := Store{t.TempDir()}
	r, err := s.Begin(Header{})
	must(t, err, os.WriteFile(r.path(journalFile), []byte("{}\nx\n"), 0o644), r.Close())
	for range 2 {
		wantRefusal(t, s, Header{}, "trials.jsonl:2")
	}
}

func TestPruneRemovesTheOldestRunsThatAreNotGoing(t *testing.T) {
	s := Store{t.TempDir()}
	for i := range maxRuns + 2 {
		must(t, os.MkdirAll(s.run(fmt.Sprintf("%03d", i)).dir, 0o755))
	}
	going := s.run("000")
	must(t, going.acquire())
	r, err := s.Begin(Header{})
	must(t, err, r.Close(), going.lock.Close())
	if runs := s.runs(); len(runs) != maxRuns+1 || runs[maxRuns].ID != "000" || runs[maxRuns-1].ID != "003" {
		t.Errorf("%d runs are left; want the newest %d and the one that is going", len(runs), maxRuns)
	}
}
