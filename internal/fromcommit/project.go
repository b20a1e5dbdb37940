package fromcommit

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/text"
)

// A proposal is how a project's tests are run.
type proposal struct {
	requires []string
	prepare  preparation
	runner   string // "" for the built-in one
	args     []string
	fence    fileset.Set // keeps the project's own test runs out of the task's folder
}

// A language is one whose projects are understood.
type language struct {
	name       string
	extensions []string
	manifest   string // "" if a project needs none
	propose    func(files fileset.Set) (proposal, error)
}

var languages = []language{
	{"go", []string{".go"}, "go.mod", proposeGo},
	{"rust", []string{".rs"}, "Cargo.toml", proposeRust},
	{"node", []string{".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"}, "package.json", proposeNode},
	{"python", []string{".py"}, "", proposePython},
}

func languageOf(name string) *language {
	for i, l := range languages {
		if slices.Contains(l.extensions, path.Ext(name)) {
			return &languages[i]
		}
	}
	return nil
}

// language returns that of the commit's tests or, if those are only data, of its fix.
func (c change) language() (*language, error) {
	why := errors.New("it changes no Go, Python, JavaScript, TypeScript or Rust file; write the task by hand")
	for _, name := range slices.Concat(c.hidden.Paths(), c.expected.Paths(), c.deletes) {
		l := languageOf(name)
		if l == nil || testData.MatchString(name) {
			continue
		}
		if has(c.start, l.manifest) || l.manifest == "" {
			return l, nil
		}
		why = fmt.Errorf("its parent has no %s at the top; if the project is in a subfolder, pass that as --repo",
			l.manifest)
	}
	return nil, why
}

func proposeGo(files fileset.Set) (proposal, error) {
	const fence = "// This keeps the task's files out of the module around it.\nmodule task\n"
	p := proposal{requires: []string{"go"}, prepare: prepareGo(files), runner: "go"}
	p.fence = fileset.Set{"go.mod": {Data: fileset.Text(fence)}}
	return p, nil
}

func proposeRust(files fileset.Set) (proposal, error) {
	p := proposal{requires: []string{"cargo"}, runner: "cargo"}
	if files["Cargo.toml"].Data.Contains("[workspace]") {
		p.args = []string{"--workspace"}
	}
	p.prepare = prepareRust(p.args)
	return p, nil
}

func proposePython(files fileset.Set) (proposal, error) {
	const fence = "# This keeps the task's files out of the project's own test runs.\ncollect_ignore_glob = [\"*\"]\n"
	p := proposal{requires: []string{"python3"}, fence: fileset.Set{"conftest.py": {Data: fileset.Text(fence)}}}
	if mentions(files, "pytest") || !mentions(files, "TestCase") {
		p.runner = "pytest"
	}
	prepare, err := preparePython(files, p.runner)
	if err != nil {
		return p, fmt.Errorf("pyproject.toml: %w", err)
	}
	p.prepare = prepare
	return p, nil
}

func mentions(files fileset.Set, word string) bool {
	for _, f := range files {
		if f.Data.Contains(word) {
			return true
		}
	}
	return false
}

// A nodeManifest is what matters of a package.json.
type nodeManifest struct {
	Scripts         map[string]string `json:"scripts"`
	Dependencies    map[string]string `json:"dependencies"`
	DevDependencies map[string]string `json:"devDependencies"`
}

var nodeRunners = []string{"vitest", "jest", "mocha"}

func proposeNode(files fileset.Set) (proposal, error) {
	var manifest nodeManifest
	data, err := text.Decode(files["package.json"].Data.Bytes())
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	if err != nil {
		return proposal{}, fmt.Errorf("package.json: %w", err)
	}
	p := proposal{requires: []string{"node"}, prepare: prepareNode(files, manifest)}
	p.runner, p.args = manifest.runner()
	return p, nil
}

// runner returns the runner that the test script names, or else one that is a dependency.
func (m nodeManifest) runner() (name string, args []string) {
	words := strings.Fields(m.Scripts["test"])
	for i, word := range words {
		switch program := strings.TrimPrefix(path.Base(word), "_"); {
		case program == "mocha": // whose settings are often only here
			return program, mochaArgs(words[i+1:])
		case slices.Contains(nodeRunners, program):
			return program, nil
		case word == "--test":
			return "node", nil
		}
	}
	for _, name := range nodeRunners {
		if m.DevDependencies[name]+m.Dependencies[name] != "" {
			return name, nil
		}
	}
	return "node", nil
}

// mochaArgs returns a command's arguments, less those that change the report or end the run early.
func mochaArgs(words []string) (args []string) {
	for i := 0; i < len(words); i++ {
		flag, _, joined := strings.Cut(words[i], "=")
		switch flag {
		case "&&", "||", "|", ";", ">":
			return args
		case "--reporter", "-R", "--reporter-option", "--reporter-options", "-O":
			if !joined {
				i++
			}
		case "--bail", "-b", "--watch", "-w", "--":
		default:
			args = append(args, strings.Trim(words[i], `"'`))
		}
	}
	return args
}
