package harbor

import (
	"archive/tar"
	"errors"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/fileset"
)

// MaxTreeBytes is the largest archive that ReadTree reads.
const MaxTreeBytes = 32 << 20

// ReadTree returns the files and links in a tar archive of one folder, less litter and .git.
func ReadTree(archive io.Reader) (fileset.Set, error) {
	limited := &io.LimitedReader{R: archive, N: MaxTreeBytes}
	files, entries, room := fileset.Set{}, tar.NewReader(limited), int64(MaxTreeBytes)
	for {
		header, err := entries.Next()
		if err == nil {
			room -= header.Size // a sparse file is larger than its share of the archive
		}
		switch {
		case limited.N == 0 || room < 0:
			return nil, errors.New("the folder is too large to read")
		case errors.Is(err, io.EOF):
			return files, nil
		case err != nil:
			return nil, err
		}
		name := inFolder(header.Name)
		if !filepath.IsLocal(name) || slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return part == ".git" || fileset.IsLitter(part) }) {
			continue
		}
		switch header.Typeflag {
		case tar.TypeSymlink:
			files[name] = fileset.File{Link: header.Linkname}
		case tar.TypeLink:
			files[name] = files[inFolder(header.Linkname)]
		case tar.TypeReg:
			data, err := io.ReadAll(entries)
			if err != nil {
				return nil, err
			}
			files[name] = fileset.File{Data: fileset.Bytes(data), Exec: header.Mode&0o100 != 0}
		}
	}
}

// inFolder drops the folder's own name from an entry's.
func inFolder(name string) string {
	_, rest, _ := strings.Cut(strings.TrimPrefix(path.Clean(name), "/"), "/")
	return rest
}
