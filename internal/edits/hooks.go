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
	if hasHookName(e.Path) || p.shadowsPython(e) {
		return true
	}
	switch base := strings.ToLower(path.Base(e.Path)); base {
	case "node_modules":
		return true // a link, which brings its own .bin
	case "makefile", "gnumakefile":
		return p.steersMake(e)
	case "package.json":
		return !strings.Contains(e.Path, "node_modules/") && p.compare(e, func(before, after []byte) bool { return changesNodeTests(before, after, e.Before != nil) })
	case "pyproject.toml":
		return p.compare(e, func(before, after []byte) bool { return !reflect.DeepEqual(runnerTables(before), runnerTables(after)) })
	case "setup.cfg":
		return p.compare(e, func(before, after []byte) bool { return runnerSections(before) != runnerSections(after) })
	case "go.mod":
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
		before = e.Before.Data
	}
	if e.After != nil {
		var err error
		if after, err = p.dir.ReadFile(e.Path); err != nil {
			return true
		}
	}
	return steers(before, after)
}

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
// runs something else for a script that it had. New scripts are harmless.
func changesNodeTests(before, after []byte, existed bool) bool {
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

var testTarget = regexp.MustCompile(`(?m)^(tests?|check|verify)\b[^=\n]*:`)

// steersMake reports whether an edit changes a makefile that the tests go
// through. Any line can do that, so only naming new source files is allowed.
func (p *policy) steersMake(e workspace.Edit) bool {
	guarded := false
	for _, base := range []string{"GNUmakefile", "makefile", "Makefile"} {
		name := path.Join(path.Dir(e.Path), base)
		start, starts := p.task.Setup[name]
		guarded = guarded || p.hidden.files[name] || starts && (testTarget.Match(start.Data) || p.says("make") && p.hasReference())
	}
	if !guarded || e.Before == nil {
		return guarded
	}
	stem := func(name string) string { return strings.TrimSuffix(path.Base(name), path.Ext(name)) }
	added := map[string]bool{}
	for _, other := range p.edits {
		if other.Before == nil {
			added[stem(other.Path)] = true
		}
	}
	strip := func(data []byte) string {
		return sourceWord.ReplaceAllStringFunc(string(data), func(word string) string {
			if added[stem(strings.TrimSpace(word))] {
				return ""
			}
			return word
		})
	}
	return p.compare(e, func(before, after []byte) bool { return strip(before) != strip(after) })
}

var sourceWord = regexp.MustCompile(` +[\w/-]+\.(c|cc|cpp|h|hpp|o)\b`)
