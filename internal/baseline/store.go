// Package baseline stores a candidate's baselines, one file a version, and
// picks the next version. Whether a run deserves to be one is up to its callers.
package baseline

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"evalgate/gate"
	"evalgate/internal/fileset"
	"evalgate/internal/render/wording"
	"evalgate/internal/reportfile"
	"evalgate/internal/textfile"
	"evalgate/schema"
)

// ErrNone means that a candidate has no baseline yet.
var ErrNone = errors.New("no baseline")

// A Store is the folder baselines/<candidate>/ of a suite.
type Store struct {
	Root      string // the suite's folder
	Candidate string

	// Constraint, unless it is nil, limits the versions that Latest picks from.
	Constraint *semver.Constraints
}

// Path returns a version's file, relative to the suite's folder.
func (s Store) Path(v *semver.Version) string {
	return filepath.Join(schema.BaselinesDir, s.Candidate, Name(v)+".json")
}

// Name returns a version as it is written everywhere: v1.2.3.
func Name(v *semver.Version) string { return "v" + v.String() }

// ParseVersion accepts a full semantic version, with or without its v.
func ParseVersion(name string) (*semver.Version, error) {
	return semver.StrictNewVersion(strings.TrimPrefix(name, "v"))
}

func (s Store) dir() string { return filepath.Join(s.Root, schema.BaselinesDir, s.Candidate) }

// Versions returns the stored versions, lowest first. A JSON file with another
// name is an error: skipping it could silently gate against an older baseline.
func (s Store) Versions() ([]*semver.Version, error) {
	entries, err := os.ReadDir(s.dir())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var versions []*semver.Version
	for _, e := range entries {
		name, isJSON := strings.CutSuffix(e.Name(), ".json")
		if !isJSON || fileset.IsLitter(e.Name()) {
			continue
		}
		v, err := ParseVersion(name)
		if err != nil || Name(v) != name {
			return nil, fmt.Errorf("%s: a baseline is named like v1.2.3.json; rename or remove it", filepath.Join(schema.BaselinesDir, s.Candidate, e.Name()))
		}
		versions = append(versions, v)
	}
	slices.SortFunc(versions, (*semver.Version).Compare)
	return versions, nil
}

// Read returns one version.
func (s Store) Read(v *semver.Version) (*schema.Report, error) {
	data, err := textfile.Read(filepath.Join(s.Root, s.Path(v)), reportfile.MaxBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, wording.Suggest(fmt.Errorf("%s does not exist; see", s.Path(v)), "baseline list")
	}
	var r *schema.Report
	if err == nil {
		r, err = reportfile.Parse(s.Path(v), data)
	}
	if err != nil {
		err = fmt.Errorf("%w\nrestore one side's version of it from git, or delete it; then run", err)
		return nil, wording.Prescribe(err, "baseline update", gate.Flag{Name: "only-drifted"})
	}
	if r.Baseline == nil {
		r.Baseline = &schema.BaselineInfo{}
	}
	r.Baseline.Version = Name(v)
	return r, nil
}

// Latest reads the version that LatestVersion picks.
func (s Store) Latest() (*schema.Report, error) {
	v, err := s.LatestVersion()
	if err != nil {
		return nil, err
	}
	return s.Read(v)
}

// LatestVersion returns the highest version that meets the constraint or, with none,
// that is not a pre-release.
func (s Store) LatestVersion() (*semver.Version, error) {
	versions, err := s.Versions()
	if err != nil {
		return nil, err
	}
	for _, v := range slices.Backward(versions) {
		if s.Constraint == nil && v.Prerelease() == "" || s.Constraint != nil && s.Constraint.Check(v) {
			return v, nil
		}
	}
	if s.Constraint != nil && len(versions) > 0 {
		err = fmt.Errorf("%w of candidate %q meets gate.baseline %q; change that, or record one with",
			ErrNone, s.Candidate, s.Constraint)
		return nil, wording.Prescribe(err, "baseline update", gate.Flag{Name: "version", Value: "VERSION"})
	}
	err = fmt.Errorf("%w for candidate %q in %s; record one with",
		ErrNone, s.Candidate, filepath.Join(schema.BaselinesDir, s.Candidate))
	return nil, wording.Prescribe(err, "baseline update")
}

// CheckWritable returns an error if Write could not store a version.
func (s Store) CheckWritable() error {
	dir := s.dir()
	for _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist); _, err = os.Stat(dir) {
		dir = filepath.Dir(dir)
	}
	file, err := os.CreateTemp(dir, ".v0.json0")
	if err != nil {
		return fmt.Errorf("no baseline can be written to %s: %w; "+
			"run this in a checkout that can be written, or add --dry-run",
			filepath.Join(schema.BaselinesDir, s.Candidate), errors.Unwrap(err))
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// Write stores r, less its logs, as version v: whole or not at all, and never over another.
func (s Store) Write(v *semver.Version, r *schema.Report) error {
	var data bytes.Buffer
	if err := errors.Join(reportfile.WriteBaseline(&data, withoutLogs(r)), os.MkdirAll(s.dir(), 0o755)); err != nil {
		return err
	}
	lock := flock.New(s.dir(), flock.SetFlag(os.O_RDONLY))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	name := filepath.Join(s.Root, s.Path(v))
	if _, err := os.Lstat(name); err == nil {
		return fmt.Errorf("%s exists already, and baselines are never overwritten; run the update again with --resume", s.Path(v))
	}
	// A writer that was killed may have left its temporary file.
	leftovers, _ := fs.Glob(os.DirFS(s.dir()), ".v*.json[0-9]*")
	for _, leftover := range leftovers {
		_ = os.Remove(filepath.Join(s.dir(), leftover))
	}
	return renameio.WriteFile(name, data.Bytes(), 0o644, renameio.WithTempDir(s.dir()))
}

func withoutLogs(r *schema.Report) *schema.Report {
	clean := *r
	clean.Tasks = slices.Clone(r.Tasks)
	for i := range clean.Tasks {
		t := &clean.Tasks[i]
		t.Confidential = nil
		for _, list := range []*[]schema.Sample{&t.Samples, &t.Reruns, &t.Errored} {
			*list = slices.Clone(*list)
			for j := range *list {
				(*list)[j].Detail = ""
				(*list)[j].Reused = false
				(*list)[j].Cause = nil
				(*list)[j].Control = nil
			}
		}
	}
	return &clean
}
