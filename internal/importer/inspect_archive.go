package importer

import (
	"archive/zip"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"
)

// Limits on a .eval file's unpacked size. They are checked against the sizes
// that it declares, which archive/zip holds each entry to.
const (
	maxEntryBytes    = 256 << 20
	maxUnpackedBytes = 8 << 30
	maxExpansion     = 500 // times the file's size, past smallArchive
	smallArchive     = 64 << 20

	maxUnpackers = 4
)

var unzstd = zstd.ZipDecompressor()

// readEvalArchive reads Inspect's .eval format, a ZIP with an entry for each sample.
func readEvalArchive(path string) (*inspectLog, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, fmt.Errorf("%w; it may be cut short, or still being written", err)
	}
	defer archive.Close()
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, unzstd)
	entries := map[string]*zip.File{} // of two with one name, the later replaces the earlier
	for _, f := range archive.File {
		if f.Name == "header.json" || f.Name == "_journal/start.json" || strings.HasPrefix(f.Name, "samples/") && strings.HasSuffix(f.Name, ".json") {
			entries[f.Name] = f
		}
	}
	if err := checkUnpackedSize(entries, uint64(info.Size())); err != nil {
		return nil, err
	}
	header := cmp.Or(entries["header.json"], entries["_journal/start.json"])
	if header == nil {
		return nil, errors.New("it is a ZIP file, but not an Inspect log: it has no header.json")
	}
	log := &inspectLog{Status: "started"} // the journal has none
	if err := readEntry(header, log); err != nil {
		return nil, err
	}
	maps.DeleteFunc(entries, func(name string, _ *zip.File) bool { return !strings.HasPrefix(name, "samples/") })
	log.Samples, err = readSamples(entries)
	return log, err
}

func checkUnpackedSize(entries map[string]*zip.File, packed uint64) error {
	if len(entries) > maxTrials {
		return errTooManyTrials
	}
	var total uint64
	for name, f := range entries {
		if f.UncompressedSize64 > maxEntryBytes {
			return fmt.Errorf("entry %q unpacks to more than the limit of %s", name, humanize.IBytes(maxEntryBytes))
		}
		total += f.UncompressedSize64
	}
	if limit := min(maxUnpackedBytes, max(smallArchive, packed*maxExpansion)); total > limit {
		return fmt.Errorf("it unpacks to %s, more than the limit of %s for a file of its size", humanize.IBytes(total), humanize.IBytes(limit))
	}
	return nil
}

func readSamples(entries map[string]*zip.File) ([]inspectSample, error) {
	names := slices.Sorted(maps.Keys(entries))
	samples := make([]inspectSample, len(names))
	var next atomic.Int64
	var group errgroup.Group
	for range min(runtime.GOMAXPROCS(0), maxUnpackers) {
		group.Go(func() error {
			for i := int(next.Add(1)) - 1; i < len(names); i = int(next.Add(1)) - 1 {
				if err := readEntry(entries[names[i]], &samples[i]); err != nil {
					next.Store(int64(len(names)))
					return err
				}
				samples[i].seal()
			}
			return nil
		})
	}
	return samples, group.Wait()
}

func readEntry(f *zip.File, into any) error {
	r, err := f.Open()
	if err != nil {
		return fmt.Errorf("entry %q: %w", f.Name, err)
	}
	defer r.Close()
	data, err := io.ReadAll(r)
	if err == nil {
		err = decodeJSON(data, into)
	}
	if err != nil {
		return fmt.Errorf("entry %q: %w", f.Name, err)
	}
	return nil
}
