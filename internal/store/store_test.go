package store

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"evalgate/internal/trial"
	"evalgate/schema"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func wantRefusal(t *testing.T, s Store, h Header, want string) {
	t.Helper()
	if r, err := s.Resume(h, "", func(trial.Record) {}); r != nil || !strings.Contains(fmt.Sprint(err), want) {
		t.Errorf("Resume(%+v) = %v, %v; want an error with %q", h, r, err, want)
	}
}

func TestResumeDropsATornLine(t *testing.T) {
	s := Of(t.TempDir())
	r, err := s.Begin(Header{})
	must(t, err, r.Append(trial.Record{TaskID: "a"}))
	wantRefusal(t, s, Header{}, "still going")
	_, err = r.journal.WriteString(`{"task_id":"b`)
	must(t, err, r.Close())
	wantRefusal(t, s, Header{TasksDigest: "x"}, "tasks have changed")
	wantRefusal(t, s, Header{CandidateDigest: "x"}, "candidate has changed")
	finished := ""
	r, err = s.Resume(Header{}, "", func(r trial.Record) { finished += r.TaskID })
	must(t, err, r.Append(trial.Record{TaskID: "c"}), r.Finish(), r.Close())
	ids := ""
	err = r.Records(func(r trial.Record) { ids += r.TaskID })
	if finished != "a" || ids != "ac" || err != nil {
		t.Errorf("resumed with %v, then journalled %q, %v; want a, then ac", finished, ids, err)
	}
	wantRefusal(t, s, Header{}, "no unfinished run")
}

func TestListCountsBothSidesOfAPair(t *testing.T) {
	s := Of(t.TempDir())
	r, err := s.Begin(Header{})
	lookalike := trial.Record{TaskID: "a", Log: trial.Log{Output: string(pairMark)}}
	must(t, err, r.Append(lookalike), r.Append(trial.Record{TaskID: "a", Control: &lookalike}), r.Close())
	if got := s.List()[0].Trials; got != 3 {
		t.Errorf("a trial and a pair are listed as %d trials; want 3", got)
	}
}

func TestACorruptJournalIsRefusedAndLeftUnlocked(t *testing.T) {
	s := Of(t.TempDir())
	r, err := s.Begin(Header{})
	must(t, err, os.WriteFile(r.path(journalFile), []byte("{}\nx\n"), 0o644), r.Close())
	for range 2 {
		wantRefusal(t, s, Header{}, "trials.jsonl:2")
	}
}

func TestPruneRemovesTheOldestRunsThatAreNotGoing(t *testing.T) {
	s := Of(t.TempDir())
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

func TestARunThatCanBeResumedIsNeverPruned(t *testing.T) {
	s := Of(t.TempDir())
	cut, err := s.Begin(Header{Command: "gate"})
	must(t, err, cut.Append(trial.Record{TaskID: "a"}), cut.Close())
	time.Sleep(2 * time.Millisecond) // so that its id is the oldest
	for range maxRuns + 2 {
		r, err := s.Begin(Header{Command: "gate"})
		must(t, err, r.Append(trial.Record{}), r.Finish(), r.Close())
	}
	resumed, err := s.Resume(Header{Command: "gate"}, cut.ID, func(trial.Record) {})
	must(t, err)
	must(t, resumed.Close())
	if list := s.List(); len(list) != maxRuns+1 || list[maxRuns].State != Resumable || list[0].State != Ended {
		t.Errorf("the runs are %+v; want %d that ended, and the one that was cut short", list, maxRuns)
	}
}

func TestReuseTakesTheNewestTrialsOfItsCommandWithinTheAge(t *testing.T) {
	s, key := Of(t.TempDir()), trial.Key{Agent: "a"}
	for _, made := range []struct {
		command, detail string
		index           int
		age             time.Duration
	}{
		{"gate", "superseded", 0, time.Hour}, {"gate", "new", 0, time.Minute}, {"gate", "older", 1, time.Hour},
		{"gate", "too old", 2, 3 * time.Hour}, {"run", "another command", 2, 0},
	} {
		record := trial.Record{Sample: schema.Sample{Index: made.index, Detail: made.detail}}
		record.Stamp = trial.Stamp{Key: key, Made: time.Now().Add(-made.age)}
		r, err := s.Begin(Header{Command: made.command})
		must(t, err, r.Append(record), r.Close())
		time.Sleep(2 * time.Millisecond) // so that the ids are in order
	}
	var shelf trial.Shelf
	s.Reuse(Header{Command: "gate"}, 2*time.Hour, func(trial.Record) bool { return true }, &shelf)
	job := &trial.Job{Task: &schema.Task{}, More: trial.Fixed(3)}
	source := shelf.Before(trial.Nothing, func(trial.Request) trial.Key { return key })
	must(t, trial.Run(t.Context(), source, []*trial.Job{job}, trial.Options{}))
	want := []schema.Sample{{Detail: "new", Reused: true}, {Index: 1, Detail: "older", Reused: true}}
	if !reflect.DeepEqual(job.Attempts, want) {
		t.Errorf("reused %+v; want %+v", job.Attempts, want)
	}
}

func TestTheLastRecordingOutlivesOtherRuns(t *testing.T) {
	s := Of(t.TempDir())
	var ids []string
	for i := range 2 + 2*maxRuns {
		h := Header{Command: "run"}
		if i < 2 {
			h.Command = Recording
		}
		r, err := s.Begin(h)
		must(t, err, os.WriteFile(r.path(reportFile), nil, 0o644), r.Finish(), r.Close())
		ids = append(ids, r.ID)
		time.Sleep(time.Millisecond) // ids are ordered by their milliseconds
	}
	_, older := s.Find(ids[0])
	if _, last := s.Find(ids[1]); older == nil || last != nil {
		t.Errorf("finding the older recording gave %v, and the last %v; want the last alone", older, last)
	}
}
