package git

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/transform"
)

// An Index gives the object id of each file that a repository tracks, by absolute path.
type Index map[string]string

// Index reads the index of the whole repository. A submodule's files are not in it.
func (r Repo) Index(ctx context.Context) (Index, error) {
	top, err := r.Top(ctx)
	if err != nil {
		return nil, err
	}
	out, err := Repo{Dir: top}.run(ctx, "ls-files", "-z", "--stage")
	index := Index{}
	for line := range strings.SplitSeq(out, "\x00") {
		info, name, _ := strings.Cut(line, "\t")
		if fields := strings.Fields(info); len(fields) == 3 {
			index[filepath.Join(top, name)] = fields[1]
		}
	}
	return index, err
}

// Holds reports whether the repository has what a file holds now, but for its
// line endings. It does not if a filter decrypts the file, or fetches it.
func (x Index) Holds(path string) bool {
	id, tracked := x[path]
	if !tracked {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return false
	}
	content := func() io.Reader { return io.NewSectionReader(file, 0, info.Size()) }
	if isBlob(id, content(), info.Size()) {
		return true
	}
	size, err := io.Copy(io.Discard, transform.NewReader(content(), toLF{}))
	return err == nil && size < info.Size() && isBlob(id, transform.NewReader(content(), toLF{}), size)
}

// isBlob reports whether id names the size bytes of content.
func isBlob(id string, content io.Reader, size int64) bool {
	hash := sha1.New()
	if len(id) == 2*sha256.Size {
		hash = sha256.New()
	}
	fmt.Fprintf(hash, "blob %d\x00", size)
	_, err := io.Copy(hash, io.LimitReader(content, size)) // the limit keeps a small file's buffer small
	return err == nil && id == hex.EncodeToString(hash.Sum(nil))
}

// toLF turns each CRLF into LF.
type toLF struct{ transform.NopResetter }

func (toLF) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	read = min(len(src), len(dst))
	last := atEOF && read == len(src)
	if read < len(src) {
		err = transform.ErrShortDst
	}
	if !last && read > 0 && src[read-1] == '\r' { // what follows decides
		read--
		err = cmp.Or(err, transform.ErrShortSrc)
	}
	return copy(dst, bytes.ReplaceAll(src[:read], []byte("\r\n"), []byte("\n"))), read, err
}

// Tracked returns the absolute paths of all files in the index of the repository around Dir, if there is one.
func (r Repo) Tracked(ctx context.Context) map[string]bool {
	return r.pathSet(ctx, "ls-files", "-z", "--recurse-submodules", "--", ":/")
}

// Tracks reports whether the index holds a path under Dir, or anything in it, in any letter case.
func (r Repo) Tracks(ctx context.Context, name string) bool {
	out, _ := r.run(ctx, "ls-files", "--", ":(icase,literal)"+name) // outside a repository there is none
	return out != ""
}
