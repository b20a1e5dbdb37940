package fromcommit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"evalgate/internal/fileset"
	"evalgate/internal/text"
)

// A preparation is a task's prepare field. The zero value is none.
type preparation struct {
	run     string
	network bool
}

func has(files fileset.Set, name string) bool {
	_, found := files[name]
	return found
}

// fetchAndBuild downloads, and then fills a build cache as far as it can. The parent need not build.
func fetchAndBuild(fetch, build string) preparation {
	return preparation{run: fetch + " && { " + build + " || true; }", network: true}
}

var goRequire = regexp.MustCompile(`(?m)^require\b`)

func prepareGo(files fileset.Set) preparation {
	build := strings.Join(append(goToolBuilds(files), "go test -exec=true ./..."), " || true; ")
	if has(files, "vendor/modules.txt") || !goRequire.Match(files["go.mod"].Data.Bytes()) {
		return preparation{run: build + " || true"}
	}
	return fetchAndBuild("go mod download", build)
}

var goToolCall = regexp.MustCompile(`"tool",\s*"(\w+)"`)

// goToolBuilds returns a command for each `go tool` that tests call. Go compiles most of these on first use.
func goToolBuilds(files fileset.Set) (commands []string) {
	for name, f := range files {
		if !strings.HasSuffix(name, "_test.go") {
			continue
		}
		for _, call := range goToolCall.FindAllSubmatch(f.Data.Bytes(), -1) {
			commands = append(commands, "go tool -n "+string(call[1]))
		}
	}
	return sorted(commands)
}

func prepareRust(args []string) preparation {
	build := strings.Join(append([]string{"cargo test --no-run"}, args...), " ")
	return fetchAndBuild("cargo fetch", build)
}

// nodeInstallers are the commands that keep to each kind of lock file.
var nodeInstallers = []struct{ lock, run string }{
	{"package-lock.json", "npm ci"},
	{"npm-shrinkwrap.json", "npm ci"},
	{"pnpm-lock.yaml", "pnpm install --frozen-lockfile"},
	{"yarn.lock", "yarn install --frozen-lockfile"},
}

func prepareNode(files fileset.Set, m nodeManifest) preparation {
	for _, installer := range nodeInstallers {
		if has(files, installer.lock) {
			return preparation{run: installer.run, network: true}
		}
	}
	if len(m.Dependencies)+len(m.DevDependencies) == 0 {
		return preparation{}
	}
	return preparation{run: "npm install --no-package-lock", network: true}
}

// A pyproject is what matters of a pyproject.toml.
type pyproject struct {
	Project struct {
		Name   string
		Extras map[string][]string `toml:"optional-dependencies"`
	}
	Backend struct{ Requires []string } `toml:"build-system"`
	Groups  map[string][]any            `toml:"dependency-groups"` // of requirements, and tables that include a group
}

// testGroups are the usual names for what tests need, the most particular first.
var testGroups = []string{"test", "tests", "testing", "dev"}

// requirementFiles are the usual paths of a group's requirements, with % for its name.
var requirementFiles = []string{"requirements/%.txt", "requirements-%.txt", "requirements_%.txt", "%-requirements.txt"}

// preparePython installs a project and what its tests need in a virtual environment.
func preparePython(files fileset.Set, runner string) (preparation, error) {
	var project pyproject
	data, err := text.Decode(files["pyproject.toml"].Data.Bytes())
	if err == nil {
		err = toml.Unmarshal(data, &project)
	}
	if err != nil {
		return preparation{}, err
	}
	var wanted []string
	if has(files, "requirements.txt") {
		wanted = append(wanted, "-r", "requirements.txt")
	}
	extra, needs := project.testNeeds(files)
	if has(files, "setup.py") || project.Project.Name != "" || project.Backend.Requires != nil {
		wanted = append(wanted, "-e", "."+extra)
	}
	wanted = append(wanted, needs...)
	if runner != "" && !slices.Contains(wanted, runner) {
		wanted = append(wanted, runner)
	}
	if len(wanted) == 0 {
		return preparation{}, nil
	}
	run := "python3 -m venv .venv && "
	if gitVersion.Match(slices.Concat(data, files["setup.py"].Data.Bytes())) { // a workspace has no tags to read
		run += "SETUPTOOLS_SCM_PRETEND_VERSION=999 "
	}
	run += ".venv/bin/pip install"
	for _, word := range wanted {
		run += " " + text.ShellWord(word)
	}
	return preparation{run: run, network: true}, nil
}

var gitVersion = regexp.MustCompile(`setuptools[_-]scm|hatch-vcs|flit[_-]scm`)

// testNeeds returns what tests need: an extra of the project, such as "[test]", or else arguments for pip.
func (p pyproject) testNeeds(files fileset.Set) (extra string, args []string) {
	for _, name := range testGroups {
		if p.Project.Extras[name] != nil {
			return "[" + name + "]", nil
		}
		if p.Groups[name] != nil {
			return "", p.group(name, map[string]bool{})
		}
		for _, form := range requirementFiles {
			file := strings.Replace(form, "%", name, 1)
			if has(files, file) {
				return "", []string{"-r", file}
			}
		}
	}
	return "", nil
}

// group returns a dependency group's requirements, since only a recent pip can read them itself.
func (p pyproject) group(name string, seen map[string]bool) (requirements []string) {
	if seen[name] {
		return nil
	}
	seen[name] = true
	for _, item := range p.Groups[name] {
		switch item := item.(type) {
		case string:
			requirements = append(requirements, item)
		case map[string]any:
			included, _ := item["include-group"].(string)
			requirements = append(requirements, p.group(included, seen)...)
		}
	}
	return requirements
}
