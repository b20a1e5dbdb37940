package control

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"evalgate/internal/fileset"
)

// onPath returns the environments that PATH may lead into.
func onPath() (dirs []string) {
	for _, bin := range filepath.SplitList(os.Getenv("PATH")) {
		dirs = append(dirs, filepath.Dir(bin))
	}
	return dirs
}

// checkInstalled returns an error if any of the shared folders has a package that
// was installed from the copied ones. The control would run the change's code through it.
func (t *tree) checkInstalled(shared, copied []string) error {
	changed := under(slices.Concat(t.changed, t.untracked), copied)
	for _, dir := range shared {
		if !fileset.IsEnvironment(dir) {
			continue
		}
		for _, source := range localSources(dir, redirectsPython(t.suite.Harness)) {
			if !fileset.Within(source, dir) && len(under(changed, []string{source})) > 0 {
				return fmt.Errorf("%s has a package installed from %s, so both sides would run the change's code",
					t.name(dir), t.name(source))
			}
		}
	}
	return nil
}

// localSources returns the folders from which an environment's packages were
// installed: what npm linked, and what pip noted in direct_url.json.
// If Python is redirected, its editable installs lead to the control's copy and do not count.
func localSources(env string, redirected bool) (sources []string) {
	for _, entry := range slices.Concat(matches(env, "*"), matches(env, "@*/*")) {
		if target, err := filepath.EvalSymlinks(entry); err == nil && target != entry {
			sources = append(sources, target)
		}
	}
	for _, file := range matches(env, "lib/*/site-packages/*.dist-info/direct_url.json") {
		var note struct {
			URL string
			Dir struct{ Editable bool } `json:"dir_info"`
		}
		data, _ := os.ReadFile(file) // one that cannot be read names no source
		_ = json.Unmarshal(data, &note)
		if redirected && note.Dir.Editable {
			continue
		}
		if from, err := url.Parse(note.URL); err == nil && from.Scheme == "file" {
			source, _ := filepath.EvalSymlinks(from.Path)
			sources = append(sources, source)
		}
	}
	return slices.DeleteFunc(sources, func(source string) bool { return source == "" })
}

func matches(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are sound
	for i, name := range names {
		names[i] = filepath.Join(dir, name)
	}
	return names
}
