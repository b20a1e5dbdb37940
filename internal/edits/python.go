package edits

import (
	_ "embed"
	"path"
	"slices"
	"strings"

	"evalgate/internal/workspace"
)

// moduleList holds Python's standard library, then test runners and what they import.
//
//go:embed modules.txt
var moduleList string

var reservedModules = strings.Fields(moduleList)

// module returns the path, less its extension, under which Python would import
// an added file. A link may lead to a package.
func module(e workspace.Edit) (string, bool) {
	if e.Before != nil {
		return "", false
	}
	stem, _, _ := strings.Cut(path.Base(e.Path), ".")
	switch ext := path.Ext(e.Path); {
	case ext != ".py" && ext != ".pyc" && ext != ".so":
		return e.Path, e.After.Link != ""
	case stem == "__init__":
		return path.Dir(e.Path), true
	}
	return path.Join(path.Dir(e.Path), stem), true
}

// shadowsHidden reports whether an added file would be imported in place of a hidden module.
func (f *facts) shadowsHidden(e workspace.Edit) bool {
	name, ok := module(e)
	return ok && f.hidden.files[name+".py"]
}

// shadowsPython reports whether an added file would be imported in place of the
// standard library, a test runner or one of the task's tests.
func (f *facts) shadowsPython(e workspace.Edit) bool {
	name, ok := module(e)
	if !ok || path.Ext(e.Path) == ".py" && f.callsFor(e.Path) {
		return false
	}
	if f.tests.files[name+".py"] {
		return true
	}
	if f.tests.folders[name] && name != "." && checkWord.MatchString(path.Base(name)) {
		return true // it replaces a folder of tests, or runs before them
	}
	base := strings.ToLower(path.Base(name))
	// The standard library's private modules begin with an underscore.
	reserved := slices.Contains(reservedModules, base) || slices.Contains(reservedModules, strings.TrimPrefix(base, "_"))
	return reserved && f.isImportRoot(path.Dir(name))
}

// isImportRoot reports whether dir may be on a verifier's sys.path.
func (f *facts) isImportRoot(dir string) bool {
	if dir == "." || f.says("PYTHONPATH="+dir) || f.says("cd "+dir) {
		return true
	}
	if init := dir + "/__init__.py"; !f.starts(init) && !f.hidden.files[init] {
		return f.tests.folders[dir]
	}
	// A package is on the path only when a script in it is run.
	for name := range f.tests.files {
		if path.Dir(name) == dir && f.says(name) {
			return true
		}
	}
	return false
}
