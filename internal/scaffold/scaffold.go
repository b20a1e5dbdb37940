// Package scaffold writes the files that a suite, a task and their workflows
// start from. It never overwrites: if any is in the way, none is written.
package scaffold

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"evalgate/examples/workflows"
	"evalgate/internal/fileset"
	"evalgate/internal/git"
	"evalgate/schema"
)

//go:embed all:suite qa task
var templates embed.FS

// A File is a file to be written.
type File struct {
	Path    string
	Content string
}

// DefaultTemplate is the suite for an agent that edits files.
const DefaultTemplate = "code"

// Suite returns a small working suite for dir, which need not exist.
func Suite(dir, template string) ([]File, error) {
	folder, known := map[string]string{DefaultTemplate: "suite", "qa": "qa"}[template]
	if !known {
		return nil, fmt.Errorf("--template: want code, qa, pytest, promptfoo, inspect or harbor, not %q", template)
	}
	// Every folder in tasks/ is read as a task, so one that is in use cannot be shared.
	for _, name := range []string{schema.SuiteFile, schema.TasksDir} {
		path := filepath.Join(dir, name)
		if entries, err := os.ReadDir(path); fileset.Exists(path) && (err != nil || len(entries) > 0) {
			return nil, fmt.Errorf("%s already exists, so nothing was written; pass -C with a new folder", path)
		}
	}
	return read(templates, folder, dir)
}

// Task returns a task for the suite in root. It fails until it is filled in.
func Task(root, id string) ([]File, error) {
	dir, err := TaskDir(root, id)
	if err != nil {
		return nil, err
	}
	return read(templates, "task", dir)
}

// TaskDir returns the folder for a new task. The error for one that is taken is fs.ErrExist.
func TaskDir(root, id string) (string, error) {
	if strings.TrimSpace(id) == "" || id == "." || id == ".." || strings.ContainsAny(id, `/\`) ||
		strings.ContainsFunc(id, unicode.IsControl) || fileset.IsLitter(id) {
		return "", fmt.Errorf("%q cannot name a task's folder; use an id such as fix-pager", id)
	}
	dir := filepath.Join(root, schema.TasksDir, id)
	if fileset.Exists(dir) {
		return "", fmt.Errorf("%s: %w, so nothing was written; pick another id", dir, fs.ErrExist)
	}
	return dir, nil
}

var actionRef = regexp.MustCompile(`^([\w.-]+/[\w./-]+@[\w./+-]+|\./[\w./-]*)$`)

// Workflows returns the GitHub workflows for the suite in dir, placed at the top of
// its repository, or in dir if it has none. action is what their steps use.
func Workflows(ctx context.Context, dir, action string) ([]File, error) {
	if !actionRef.MatchString(action) {
		return nil, fmt.Errorf("--action: want OWNER/REPO@REF or ./FOLDER, not %q", action)
	}
	top, suite, err := locate(ctx, dir)
	if err != nil {
		return nil, err
	}
	if strings.Contains(suite, "${{") {
		return nil, fmt.Errorf("GitHub would read the folder name %q as an expression; rename it", suite)
	}
	files, err := read(workflows.Files, ".", filepath.Join(top, ".github", "workflows"))
	fill := strings.NewReplacer(workflows.Action, action, `SUITE: "."`, "SUITE: "+strconv.Quote(suite))
	for i := range files {
		files[i].Content = fill.Replace(files[i].Content)
	}
	return files, err
}

// locate returns the top of the repository that dir is or will be in, and the path from there to dir.
func locate(ctx context.Context, dir string) (top, relative string, err error) {
	whole := fileset.Resolve(dir)
	repo := git.Repo{Dir: whole}
	for !fileset.Exists(repo.Dir) {
		repo.Dir = filepath.Dir(repo.Dir)
	}
	if len(repo.Stores()) == 0 {
		return dir, ".", nil
	}
	if top, err = repo.Top(ctx); err != nil {
		return "", "", err
	}
	relative, err = filepath.Rel(top, whole)
	return top, relative, err
}

// read returns the files under from, as they would be under dir.
func read(source fs.FS, from, dir string) (files []File, err error) {
	err = fs.WalkDir(source, from, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(source, name)
		files = append(files, File{filepath.Join(dir, strings.TrimPrefix(name, from+"/")), string(data)})
		return err
	})
	return files, err
}

// Write creates all of the files, or none.
func Write(files []File) error {
	for _, f := range files {
		if fileset.Exists(f.Path) {
			return fmt.Errorf("%s already exists, so nothing was written; move it away first", f.Path)
		}
	}
	for i, f := range files {
		if err := f.create(); err != nil {
			for _, written := range files[:i] {
				err = errors.Join(err, os.Remove(written.Path))
			}
			return err
		}
	}
	return nil
}

func (f File) create() error {
	if err := os.MkdirAll(filepath.Dir(f.Path), 0o755); err != nil {
		return err
	}
	out, err := os.OpenFile(f.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = out.WriteString(f.Content)
	if err = errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, os.Remove(f.Path))
	}
	return nil
}
