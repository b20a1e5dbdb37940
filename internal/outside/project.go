package outside

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/git"
)

// A Project is a folder that may hold another tool's evaluations.
type Project struct {
	Root  string
	Files []string // relative to Root, without what is hidden, installed or ignored by git
}

// ReadProject lists a folder. What cannot be listed has no files.
func ReadProject(ctx context.Context, root string) Project {
	p, ignored := Project{Root: root}, git.Repo{Dir: root}.Ignored(ctx)
	_ = filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		if err != nil || path == root {
			return err
		}
		foreign := ignored[path] || strings.HasPrefix(e.Name(), ".") || fileset.IsLitter(e.Name())
		switch {
		case e.IsDir() && (foreign || fileset.IsEnvironment(path)):
			return fs.SkipDir
		case e.Type().IsRegular() && !foreign:
			name, _ := filepath.Rel(root, path) // it lies in root
			p.Files = append(p.Files, name)
		}
		return nil
	})
	return p
}

// Python returns the Python files whose source has a match for every pattern.
func (p Project) Python(patterns ...*regexp.Regexp) (files []string) {
	for _, file := range p.Files {
		source := pythonSource(p.Root, file)
		matches := source != ""
		for _, pattern := range patterns {
			matches = matches && pattern.MatchString(source)
		}
		if matches {
			files = append(files, file)
		}
	}
	return files
}

// pythonSource returns the text of a Python file that can be read, or else "".
func pythonSource(root, file string) string {
	if filepath.Ext(file) != ".py" {
		return ""
	}
	data, _ := os.ReadFile(filepath.Join(root, file))
	return string(data)
}

var (
	usesInspect = regexp.MustCompile(`\binspect_ai\b`)
	judges      = regexp.MustCompile(`(?m)^@(\w+\.)*(task|scorer)\b`)
)

// InspectFiles returns the files that define Inspect's tasks and scorers.
func (p Project) InspectFiles() []string { return p.Python(usesInspect, judges) }
