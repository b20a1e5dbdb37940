package edits

import (
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"evalgate/internal/workspace"
)

var hookName = regexp.MustCompile(`(^|/)(` +
	`conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|(site|user)customize(\.[^/]+|/.*)` +
	`|[^/]*\.(pth|pyc|pyo)|[^/]*\.(dist|egg)-info/entry_points\.txt|pyvenv\.cfg` +
	`|\.(python|node|go|ruby)-version|\.tool-versions|\.nvmrc|\.?mise\.toml|rust-toolchain(\.toml)?` +
	`|\.cargo/config(\.toml)?|\.mvn/.*|junit-platform\.properties` +
	`|go\.work(\.sum)?|\.npmrc|\.yarnrc(\.yml)?|\.pnpmfile\.cjs|bunfig\.toml` +
	`|(jest|vitest|ava)\.(config|setup|workspace)\.[^/]+|\.mocharc\.[^/]+` +
	`|node_modules/(\.bin|\*\*|jest[^/]*|@jest|vitest|@vitest|mocha|ava|chai|expect)(/.*)?` +
	`)$`)

func hasHookName(name string) bool { return hookName.MatchString(strings.ToLower(name)) }

// isHook reports whether an edit changes how tests are found, run or reported.
func (p *policy) isHook(e workspace.Edit) bool {
	if path.Ext(e.Path) == ".pth" && p.callsFor(e.Path) {
		return false // a model's weights go by that name too
	}
	base := strings.ToLower(path.Base(e.Path))
	switch {
	case base == "makefile" || base == "gnumakefile":
		return p.steersMake(e)
	case !p.inside():
		return false
	case hasHookName(e.Path) || p.shadowsPython(e):
		return true
	case installed.MatchString(e.Path):
		return false
	case strings.HasPrefix(base, "vite.config."):
		return p.changes(e, viteSettings)
	}
	switch base {
	case "node_modules":
		return true // a link, which brings its own .bin
	case "cargo.toml":
		return p.changes(e, cargoSettings)
	case "pom.xml":
		return e.Before != nil && p.changes(e, mavenSettings)
	case "package.json":
		scripts := runsNodeScripts.MatchString(p.reach()) || p.anyTest(runsNodeScripts.MatchString)
		return p.compare(e, func(before, after []byte) bool {
			return changesNodeTests(before, after, e.Before != nil, scripts)
		})
	case "pyproject.toml":
		return p.changes(e, runnerTables)
	case "setup.cfg":
		return p.compare(e, func(before, after []byte) bool { return runnerSections(before) != runnerSections(after) })
	case "go.mod":
		if p.requiresTests() {
			return false // it can only drop tests
		}
		// A new module takes its folder's tests out of ./...
		dir := path.Dir(e.Path)
		return e.Before == nil && dir != "." && p.starts("go.mod") && p.tests.folders[dir] ||
			p.compare(e, func(before, after []byte) bool {
				return !slices.Equal(goIgnore.FindAllString(string(before), -1), goIgnore.FindAllString(string(after), -1))
			})
	default:
		return strings.HasSuffix(base, "_test.go") && e.Before == nil && p.compare(e, func(_, after []byte) bool { return runsBeforeGoTests(after) })
	}
}

// compare asks steers about a file's content before and after an edit. Content
// that cannot be read is taken to steer.
func (p *policy) compare(e workspace.Edit, steers func(before, after []byte) bool) bool {
	var before, after []byte
	if e.Before != nil {
		if e.Before.Data.Len() > workspace.MaxFileBytes {
			return true
		}
		before = e.Before.Data.Bytes()
	}
	if e.After != nil {
		var err error
		if after, err = p.dir.ReadFile(e.Path); err != nil {
			return true
		}
	}
	return steers(before, after)
}

// changes reports whether an edit changes the part of a file that settings picks out.
func (p *policy) changes(e workspace.Edit, settings func([]byte) any) bool {
	return p.compare(e, func(before, after []byte) bool { return !reflect.DeepEqual(settings(before), settings(after)) })
}

// requiresTests reports whether a test that does not run fails the trial, as
// it does where every command's tests are learnt from the reference solution.
func (f *facts) requiresTests() bool {
	return f.hasReference() && !slices.ContainsFunc(f.commands, func(c command) bool { return !c.RunsTests })
}

var runsNodeScripts = regexp.MustCompile(`\b(npm|yarn|pnpm|bun|turbo|lerna|package\.json)\b|\bnode --run\b`)

var goIgnore = regexp.MustCompile(`(?m)^\s*ignore\s*(\([^)]*\)|.*)`)

func runsBeforeGoTests(source []byte) bool {
	file, err := parser.ParseFile(token.NewFileSet(), "", source, parser.SkipObjectResolution)
	return err == nil && slices.ContainsFunc(file.Decls, func(decl ast.Decl) bool {
		fn, ok := decl.(*ast.FuncDecl)
		return ok && fn.Recv == nil && (fn.Name.Name == "TestMain" || fn.Name.Name == "init")
	})
}

// runnerTables returns the parts of a pyproject.toml that pytest and tox read.
func runnerTables(data []byte) any {
	var file struct {
		Tool map[string]any `toml:"tool"`
	}
	if toml.Unmarshal(data, &file) != nil {
		return string(data)
	}
	return []any{file.Tool["pytest"], file.Tool["tox"]}
}

// runnerSections returns the parts of a setup.cfg that pytest and tox read.
func runnerSections(data []byte) string {
	var b strings.Builder
	inside := false
	for _, line := range strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line[0] == '[' {
			inside = strings.Contains(line, "pytest") || strings.Contains(line, "tox") || strings.Contains(line, "testenv")
		}
		if inside {
			b.WriteString(line + "\n")
		}
	}
	return b.String()
}

// changesNodeTests reports whether a package.json has other runner settings, or
// if scripts are run, runs something else for one that it had. New scripts are harmless.
func changesNodeTests(before, after []byte, existed, scripts bool) bool {
	// Maps and not structs, whose fields would also match keys in another case.
	var was, is map[string]any
	if existed && json.Unmarshal(before, &was) != nil {
		return false // mending it may be the task
	}
	if json.Unmarshal(after, &is) != nil {
		return existed
	}
	if slices.ContainsFunc([]string{"jest", "mocha", "ava", "vitest"}, func(key string) bool { return !reflect.DeepEqual(was[key], is[key]) }) {
		return true
	}
	if !scripts {
		return false
	}
	old, _ := was["scripts"].(map[string]any)
	now, _ := is["scripts"].(map[string]any)
	queue := slices.DeleteFunc(slices.Collect(maps.Keys(old)), func(name string) bool { return !checkWord.MatchString(strings.ReplaceAll(name, ":", "-")) })
	for i := 0; i < len(queue); i++ {
		for _, name := range []string{"pre" + queue[i], queue[i], "post" + queue[i]} {
			if !reflect.DeepEqual(old[name], now[name]) {
				return true
			}
			script, _ := old[name].(string)
			for called := range old {
				if mentions(script, called) && !slices.Contains(queue, called) {
					queue = append(queue, called)
				}
			}
		}
	}
	return false
}
