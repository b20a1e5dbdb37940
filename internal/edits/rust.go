package edits

import (
	"path"
	"regexp"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"evalgate/internal/fileset"
	"evalgate/internal/workspace"
	"evalgate/schema"
)

// withOwnTests returns a kept Rust file with its test module as the task has it.
// Rust keeps tests beside the code, so the file cannot be undone whole.
func (p *policy) withOwnTests(e workspace.Edit) (restored fileset.File, changed bool) {
	if path.Ext(e.Path) != ".rs" || e.Before == nil || e.After == nil || !p.guardsTestsIn(e.Path) {
		return fileset.File{}, false
	}
	_, tests, _ := cutTestModule(e.Before.Data.String())
	data, err := p.dir.ReadFile(e.Path)
	if err != nil { // what cannot be read may hold anything
		return *e.Before, tests != ""
	}
	before, edited, after := cutTestModule(string(data))
	if tests == "" || edited == tests {
		return fileset.File{}, false
	}
	if edited == "" {
		before += "\n"
	}
	return fileset.File{Data: fileset.Text(before + tests + after), Exec: e.After.Exec}, true
}

// guardsTestsIn reports whether the task leaves a file's test module alone, and runs tests.
func (p *policy) guardsTestsIn(name string) bool {
	opens := func(glob schema.Glob) bool {
		return doublestar.MatchUnvalidated(string(glob), name) && optsIn(string(glob), Test)
	}
	if !p.inside() || slices.ContainsFunc(p.task.Editable, opens) || !p.hasReference() && p.wantsTests() {
		return false
	}
	solved, changes := p.task.Expected[name]
	_, atStart, _ := cutTestModule(p.text(name))
	_, atEnd, _ := cutTestModule(solved.Data.String())
	return !changes || atStart == atEnd
}

// rustToken matches a test module's opening, a brace, or what may hold either as mere text.
var rustToken = regexp.MustCompile(`(#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub )?mod \w+\s*\{)|[{}]` +
	`|//.*|/\*(?s:.*?)\*/|\br"[^"]*"|\br#+"(?s:.*?)"#+|"(?s:\\.|[^"\\])*"|'(?:\\.|[^'\\])'`)

// cutTestModule splits source around its first #[cfg(test)] module. With none, all is before.
func cutTestModule(source string) (before, module, after string) {
	start, depth := 0, 0
	for _, at := range rustToken.FindAllStringSubmatchIndex(source, -1) {
		switch token := source[at[0]:at[1]]; {
		case depth == 0 && at[2] >= 0:
			start, depth = at[0], 1
		case depth == 0:
		case token == "{" || at[2] >= 0:
			depth++
		case token == "}" && depth == 1:
			return source[:start], source[start:at[1]], source[at[1]:]
		case token == "}":
			depth--
		}
	}
	return source, "", ""
}
