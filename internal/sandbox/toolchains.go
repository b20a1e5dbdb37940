package sandbox

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"evalgate/internal/fileset"
)

// prefixMarks are files by which a folder is known to hold a toolchain and
// nothing else: a venv, conda, pyenv and its kin, asdf and mise, Homebrew, Node, Go and a JDK.
var prefixMarks = []string{"pyvenv.cfg", "conda-meta", "versions", "installs", "Cellar", "lib/node_modules", "pkg/tool", "lib/modules"}

// toolVariables choose among the versions that a toolchain has installed.
var toolVariables = []string{"PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN", "GOROOT", "GOTOOLCHAIN", "JAVA_HOME"}

// toolHomes are where toolchains keep files that a trial, with its own HOME, would not find.
var toolHomes = []struct{ variable, inHome, onPath string }{
	{"RUSTUP_HOME", ".rustup", ".cargo/bin"},
	{"ASDF_DATA_DIR", ".asdf", ".asdf/shims"},
	{"MISE_DATA_DIR", ".local/share/mise", ".local/share/mise/shims"},
	{"VOLTA_HOME", ".volta", ".volta/bin"},
}

func exists(path ...string) bool {
	_, err := os.Stat(filepath.Join(path...))
	return err == nil
}

// searchPath is PATH without its relative entries, which would find programs in the workspace.
func searchPath() []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// ToolEnv returns PATH and the few variables that the toolchains on it need.
func ToolEnv() []string {
	home, _ := os.UserHomeDir()
	env := []string{"PATH=" + strings.Join(searchPath(), string(filepath.ListSeparator))}
	for _, name := range toolVariables {
		if value := os.Getenv(name); value != "" {
			env = append(env, name+"="+value)
		}
	}
	for variable, dir := range homes(home) {
		env = append(env, variable+"="+dir)
	}
	if local := filepath.Join(home, ".local"); slices.Contains(searchPath(), local+"/bin") && exists(local, "lib") {
		env = append(env, "PYTHONUSERBASE="+local)
	}
	slices.Sort(env)
	return env
}

// homes returns the toolHomes that are in use, by variable.
func homes(home string) map[string]string {
	used := map[string]string{}
	for _, t := range toolHomes {
		set := os.Getenv(t.variable)
		if dir := cmp.Or(set, filepath.Join(home, t.inHome)); exists(dir) && (set != "" || slices.Contains(searchPath(), filepath.Join(home, t.onPath))) {
			used[t.variable] = dir
		}
	}
	return used
}

// toolchains returns what the programs on PATH need to read.
func toolchains(home string) []string {
	paths := []string{os.Getenv("GOROOT"), os.Getenv("JAVA_HOME")}
	paths = append(paths, filepath.Join(home, ".m2", "repository")) // Maven's plug-ins; its passwords lie beside it
	for _, dir := range homes(home) {
		paths = append(paths, dir)
	}
	for _, dir := range resolve(searchPath()...) {
		if dir == "/usr/local/bin" || !fileset.WithinAny(dir, systemPaths) {
			paths = append(paths, programFolder(dir, home)...)
		}
	}
	return paths
}

// programFolder returns what a folder of programs needs, those it links to included.
func programFolder(dir, home string) []string {
	paths := append(installation(dir, home), dir)
	seen := map[string]bool{dir: true}
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if e.Type()&fs.ModeSymlink == 0 {
			continue
		}
		for _, target := range resolve(filepath.Join(dir, e.Name())) {
			if info, err := os.Stat(target); err != nil || info.IsDir() || info.Mode()&0o111 == 0 {
				continue
			}
			if at := filepath.Dir(target); !seen[at] {
				seen[at], paths = true, append(paths, installation(at, home)...)
			}
			paths = append(paths, target)
		}
	}
	return paths
}

// installation returns the libraries that go with a folder of programs.
func installation(dir, home string) []string {
	if before, _, found := strings.Cut(dir+"/", "/node_modules/"); found {
		return []string{before + "/node_modules"}
	}
	prefix := filepath.Dir(dir)
	if name := filepath.Base(dir); prefix == home || name != "bin" && name != "sbin" && name != "shims" && name != "condabin" {
		return nil
	}
	if prefix != filepath.Join(home, ".local") && slices.ContainsFunc(prefixMarks, func(mark string) bool { return exists(prefix, mark) }) {
		return append(editableInstalls(prefix), prefix)
	}
	return []string{prefix + "/lib", prefix + "/lib64", prefix + "/libexec", prefix + "/include"}
}

// environments returns what the Python environments at or just under dirs need.
func environments(dirs []string) []string {
	home, _ := os.UserHomeDir()
	var paths []string
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if e.Name() == "pyvenv.cfg" {
				paths = append(paths, programFolder(filepath.Join(dir, "bin"), home)...)
			} else if e.IsDir() && exists(dir, e.Name(), "pyvenv.cfg") {
				paths = append(paths, programFolder(filepath.Join(dir, e.Name(), "bin"), home)...)
			}
		}
	}
	return paths
}

// editableInstalls returns the source folders that a Python environment imports from.
func editableInstalls(prefix string) []string {
	var paths []string
	root := os.DirFS(prefix)
	lists, _ := fs.Glob(root, "lib/python*/site-packages/*.pth")
	for _, name := range lists {
		data, _ := fs.ReadFile(root, name)
		for lines := bufio.NewScanner(strings.NewReader(string(data))); lines.Scan(); {
			if filepath.IsAbs(lines.Text()) {
				paths = append(paths, lines.Text())
			}
		}
	}
	origins, _ := fs.Glob(root, "lib/python*/site-packages/*.dist-info/direct_url.json")
	for _, name := range origins {
		var origin struct {
			URL  string                  `json:"url"`
			Info struct{ Editable bool } `json:"dir_info"`
		}
		data, _ := fs.ReadFile(root, name)
		if json.Unmarshal(data, &origin) != nil || !origin.Info.Editable {
			continue
		}
		if u, err := url.Parse(origin.URL); err == nil && u.Scheme == "file" {
			paths = append(paths, packagesIn(u.Path)...)
		}
	}
	return paths
}

// packagesIn returns a project's Python packages and modules, and leaves out
// the rest of it, such as a file of keys.
func packagesIn(project string) []string {
	var paths []string
	entries, _ := os.ReadDir(project)
	for _, e := range entries {
		if e.Name() == "src" || filepath.Ext(e.Name()) == ".py" || exists(project, e.Name(), "__init__.py") {
			paths = append(paths, filepath.Join(project, e.Name()))
		}
	}
	return paths
}
