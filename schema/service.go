package schema

import (
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"evalgate/internal/fileset"
)

// A Service is a server that each trial has to itself. service.cue documents the fields.
type Service struct {
	Run          Command  `json:"run"`
	Files        []string `json:"files"`
	Ready        Command  `json:"ready"`
	StartTimeout Duration `json:"start_timeout"`

	Content fileset.Set `json:"-"` // what Files hold, once they have been read
}

// Services are services by name.
type Services map[string]Service

// Names returns the names in the order in which the services start.
func (s Services) Names() []string { return slices.Sorted(maps.Keys(s)) }

// Hash writes what the services' files hold, and nothing if there are no services.
func (s Services) Hash(w io.Writer) {
	for _, name := range s.Names() {
		fmt.Fprintf(w, "service %s, %d files\n", name, len(s[name].Content))
		s[name].Content.Hash(w)
	}
}

// Read returns the services with their Content, whose paths are relative to dir.
func (s Services) Read(dir string) (Services, error) {
	read := maps.Clone(s)
	for _, name := range s.Names() {
		service := s[name]
		for _, file := range service.Files {
			files, err := fileset.Read(filepath.Join(dir, file), path.Clean(file))
			if err != nil {
				return nil, fmt.Errorf("services.%s.files: %w", name, err)
			}
			service.Content = service.Content.With(files)
		}
		read[name] = service
	}
	return read, nil
}
