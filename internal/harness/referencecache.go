package harness

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/google/renameio/v2"

	"evalgate/internal/verify"
	"evalgate/schema"
)

// referenceAge is how long a stored entry serves. A library can be installed
// unseen, and let the reference solution pass a test that it used to skip.
const referenceAge = 24 * time.Hour

// A referenceCache is one task's entry under .evalgate/reference. It is signed
// with a key that is kept outside the repository, so one that was committed is passed over.
type referenceCache struct {
	path    string
	subject string // all that the entry depends on
}

func (e *Engine) referenceCache(ctx context.Context, task *schema.Task, verifiers verify.Set) (referenceCache, error) {
	subject := fmt.Sprintln(task.Digest, verifiers.Fingerprint(), runtime.GOOS, runtime.GOARCH, os.Geteuid(),
		e.Sandbox(), e.Abilities().Backend, e.suite.Read, e.env)
	if task.Image != nil {
		c, err := e.container(ctx, task.Image, nil)
		if err != nil {
			return referenceCache{}, err
		}
		subject += c.image.ID
	}
	if task.Prepare != nil {
		entry, err := e.taskOutput(ctx, task)
		if err != nil {
			return referenceCache{}, err
		}
		subject += fmt.Sprintln(entry.Made.UnixNano())
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) { // a folder changes when a program is installed in it
		if info, err := os.Stat(dir); err == nil && filepath.IsAbs(dir) {
			subject += fmt.Sprintln(info.ModTime().UnixNano())
		}
	}
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(task.ID)))
	return referenceCache{filepath.Join(e.suite.Path(schema.StateDir), "reference", name), subject}, nil
}

// load returns the entry, or nil if there is none to trust.
func (c referenceCache) load() (learnt verify.Reference) {
	info, err := os.Lstat(c.path)
	if err != nil || !info.Mode().IsRegular() || time.Since(info.ModTime()) > referenceAge {
		return nil
	}
	data, _ := os.ReadFile(c.path) // what cannot be read has no signature
	signature, body, _ := bytes.Cut(data, []byte("\n"))
	want, err := c.sign(body)
	if err != nil || !hmac.Equal(signature, want) || json.Unmarshal(body, &learnt) != nil {
		return nil
	}
	return learnt
}

func (c referenceCache) store(learnt verify.Reference) error {
	body, err := json.Marshal(learnt)
	if err != nil {
		return err
	}
	signature, err := c.sign(body)
	if err != nil {
		return err
	}
	dir := filepath.Dir(c.path)
	for _, folder := range []string{filepath.Dir(dir), dir} {
		_ = os.Mkdir(folder, 0o755) // it may be there already
		if info, err := os.Lstat(folder); err != nil || !info.IsDir() {
			return fmt.Errorf("%s is not a folder", folder)
		}
	}
	return errors.Join(
		renameio.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o644),
		renameio.WriteFile(c.path, bytes.Join([][]byte{signature, body}, []byte("\n")), 0o644),
	)
}

func (c referenceCache) sign(body []byte) ([]byte, error) {
	key, err := signingKey()
	if err != nil {
		return nil, err
	}
	mac := hmac.New(sha256.New, key)
	fmt.Fprintf(mac, "%q %s", c.subject, body)
	return fmt.Appendf(nil, "%x", mac.Sum(nil)), nil
}

// signingKey returns this user's key, which it makes if need be.
func signingKey() ([]byte, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(cache, "evalgate", "key")
	key, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return key, err
	}
	// Not MkdirAll, which would make a home folder for a user who has none.
	_ = os.Mkdir(cache, 0o700)
	_ = os.Mkdir(filepath.Dir(path), 0o700)
	key = []byte(rand.Text())
	return key, renameio.WriteFile(path, key, 0o600)
}
