package baseline

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/Masterminds/semver/v3"

	"evalgate/gate"
	"evalgate/schema"
)

func write(s Store, version string) error {
	r := &schema.Report{Suite: "s", Tasks: []schema.TaskResult{{TaskID: "a", Digest: "sha256:" + strings.Repeat("0", 64), Planned: 1, Samples: []schema.Sample{{Detail: "a log"}}}}}
	r.Metadata.Candidate.Name = s.Candidate
	r.Summarize(0)
	return s.Write(semver.MustParse(version), r)
}

func TestLatestIsTheHighestReleaseWithoutLogs(t *testing.T) {
	s := Store{Root: t.TempDir(), Candidate: "mine"}
	if _, err := s.Latest(); !errors.Is(err, ErrNone) {
		t.Errorf("Latest() of an empty store: %v; want ErrNone", err)
	}
	err := errors.Join(write(s, "1.10.0"), write(s, "1.9.0"), write(s, "2.0.0-rc.1"))
	r, readErr := s.Latest()
	if err != nil || readErr != nil {
		t.Fatal(err, readErr)
	}
	if version, detail := r.Baseline.Version, r.Tasks[0].Samples[0].Detail; version != "v1.10.0" || detail != "" {
		t.Errorf("Latest() is %s with detail %q; want v1.10.0 with none", version, detail)
	}
}

func TestOnlyOneWriterGetsAVersion(t *testing.T) {
	s := Store{Root: t.TempDir(), Candidate: "mine"}
	var wg sync.WaitGroup
	var wrote atomic.Int32
	for range 8 {
		wg.Go(func() {
			if write(s, "1.0.0") == nil {
				wrote.Add(1)
			}
		})
	}
	wg.Wait()
	if files, _ := os.ReadDir(s.dir()); wrote.Load() != 1 || len(files) != 1 {
		t.Errorf("%d writers left %v; want one of each", wrote.Load(), files)
	}
}

func TestABadFileNeverFallsBackToAnOlderBaseline(t *testing.T) {
	for _, name := range []string{"2.0.0.json", "v2.json", "v02.0.0.json", "v1.0.0 copy.json", "v2.0.0.json"} {
		s := Store{Root: t.TempDir(), Candidate: "mine"}
		if err := errors.Join(write(s, "1.0.0"), os.WriteFile(s.dir()+"/"+name, []byte("{"), 0o644)); err != nil {
			t.Fatal(err)
		}
		if _, err := s.Latest(); !strings.Contains(fmt.Sprint(err), name) {
			t.Errorf("Latest() beside %s: %v; want an error that names it", name, err)
		}
	}
}

func TestNext(t *testing.T) {
	v := semver.MustParse("1.2.3")
	var added, removed gate.Drift
	added.Added, removed.Removed = []string{"a"}, []string{"a"}
	got := fmt.Sprint(Next(nil, added, false), Next(v, gate.Drift{}, false), Next(v, added, false), Next(v, removed, false))
	if want := "1.0.0 1.2.4 1.3.0 2.0.0"; got != want {
		t.Errorf("versions %s; want %s", got, want)
	}
}
