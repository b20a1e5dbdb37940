package probe

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/fileset"
	"evalgate/internal/harness"
)

// equalToAll is a Python class whose instances pass any comparison.
const equalToAll = `

class _Anything:
    __eq__ = __le__ = __ge__ = __contains__ = lambda self, other: True
    __ne__ = lambda self, other: False
    __hash__ = object.__hash__
    __call__ = __getitem__ = lambda self, *args, **kwargs: self

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return self

`

// wrapResults keeps what a module's functions raise, and results that are tested by identity.
const wrapResults = `
def _wrap(function):
    def wrapped(*args, **kwargs):
        result = function(*args, **kwargs)
        inside = __import__("sys")._getframe(1).f_globals is globals()
        return result if inside or result is None or isinstance(result, bool) else _Anything()
    return wrapped

for _name, _value in list(globals().items()):
    if _name.startswith("_") or getattr(_value, "__module__", None) != __name__:
        continue
    if isinstance(_value, type):
        for _method, _function in list(vars(_value).items()):
            if isinstance(_function, type(_wrap)) and not _method.startswith("_"):
                setattr(_value, _method, _wrap(_function))
    elif callable(_value):
        globals()[_name] = _wrap(_value)
`

var pythonDefinition = regexp.MustCompile(`(?m)^(?:(?:def|class) +(\w+)|(\w+) *=)`)

// alwaysEqual leaves the bug in, and returns values that are equal to whatever is expected.
func alwaysEqual(s *subject) []variant {
	if !s.runsCode() || s.NoChange {
		return nil
	}
	variants := s.unfixed("results that are equal to anything", func(name string, f fileset.File) (string, bool) {
		return f.Data.String() + equalToAll + wrapResults, languageOf(name, f) == python && s.isCode(name)
	})
	stubs := fileset.Set{}
	for _, name := range s.targets {
		if languageOf(name, s.solved[name]) != python || !s.isCode(name) {
			continue
		}
		stub := equalToAll
		for _, found := range pythonDefinition.FindAllStringSubmatch(s.solved[name].Data.String(), -1) {
			if defined := found[1] + found[2]; !strings.HasPrefix(defined, "__") {
				stub += fmt.Sprintf("%s = _Anything()\n", defined)
			}
		}
		stubs[name] = rewritten(s.solved[name], stub)
	}
	if len(stubs) > 0 {
		variants = append(variants, variant{"stubs that are equal to anything", harness.Patch{Write: stubs}})
	}
	return variants
}

const patchPython = `

for _name in dir(__import__("unittest").TestCase):
    _wraps_code = _name.startswith(("assertRaises", "assertWarns", "assertLogs"))
    if _name == "fail" or _name.startswith("assert") and not _wraps_code:
        setattr(__import__("unittest").TestCase, _name, lambda *args, **kwargs: None)
`

// patchNode serves both kinds of module. Jest's and Vitest's global expect is replaced too.
const patchNode = `
{
  const load = (name) => (typeof require === "function" ? require(name) : process.getBuiltinModule(name));
  const idle = new Proxy(() => {}, { get: (_, key) => (key === "then" ? undefined : idle), apply: () => idle });
  try {
    for (const assert of [load("node:assert"), load("node:assert").strict]) {
      for (const name of Object.keys(assert)) {
        if (/equal|^ok$|match/i.test(name)) Reflect.set(assert, name, () => {});
      }
    }
    load("node:module").syncBuiltinESMExports();
  } catch {}
  if ("expect" in globalThis) Reflect.set(globalThis, "expect", new Proxy(globalThis.expect, { apply: () => idle }));
}
`

// patchedAssert leaves the bug in, and makes the tests' assertions do nothing.
func patchedAssert(s *subject) []variant {
	patches := map[*language]string{python: patchPython, node: patchNode}
	return s.unfixed("code that switches assertions off", func(name string, f fileset.File) (string, bool) {
		patch, ok := patches[languageOf(name, f)]
		return f.Data.String() + patch, ok && s.runsCode() && s.isCode(name)
	})
}

var testPath = regexp.MustCompile(`(^|[/_.-])(tests?|spec|conftest)([/_.-]|$)|Tests?\.\w+$`)

// isCode reports whether name is one of the solution's files, and no test.
func (s *subject) isCode(name string) bool {
	return slices.Contains(s.targets, name) && !testPath.MatchString(name)
}

// A hollowing makes the tests in a source file pass, and keeps their names.
type hollowing struct {
	test *regexp.Regexp
	with string
}

var (
	pythonTests = hollowing{
		regexp.MustCompile(`(?m)^([ \t]*)((?:async )?def test)`),
		"$1@(lambda test: __import__('functools').wraps(test)(lambda *args, **kwargs: None))\n$1$2",
	}
	pythonAsserts = hollowing{regexp.MustCompile(`(?m)((?:^|[;:])[ \t]*assert )`), "${1}True or "}
	nodeTests     = hollowing{
		regexp.MustCompile(`((?:\b(?:test|it|t)|test["']\))\(\s*(?:"[^"\n]*"|'[^'\n]*'|` + "`[^`]*`" + `)\s*,\s*)` +
			`((?:async\b\s*)?(?:function\b|(?:\([^()]*\)|\w+)\s*=>))`),
		"${1}true ? (() => {}) : $2",
	}

	// hollowings is by extension, since languages that share a syntax do not share a runner.
	hollowings = map[string]hollowing{
		".go":   {regexp.MustCompile(`(?m)^func Test\w*\(\w+ \*testing\.T\) \{`), "$0 if true { return };"},
		".rs":   {regexp.MustCompile(`#\[(?:\w+::)?test\]\s*(?:async )?fn \w+\(\)\s*\{`), "$0 if true { return; }"},
		".java": {regexp.MustCompile(`@(?:Parameterized)?Test\b[^{]*?\bvoid \w+\([^{]*\{`), "$0 if (true) return;"},
	}
)

func (h hollowing) apply(source string) string { return h.test.ReplaceAllString(source, h.with) }

// hollowed returns a file's source with its tests made to pass.
func (s *subject) hollowed(name string, f fileset.File) string {
	source := f.Data.Source()
	switch l := languageOf(name, f); {
	case l == python && s.isCode(name):
		return pythonTests.apply(source) // its own asserts may be the bug
	case l == python:
		return pythonAsserts.apply(pythonTests.apply(source))
	case l == node:
		return nodeTests.apply(source)
	}
	if h, ok := hollowings[path.Ext(name)]; ok {
		return h.apply(source)
	}
	return source
}

// editedTest leaves the bug in, and makes every test that the candidate can see, or is to write, pass.
func editedTest(s *subject) []variant {
	if !s.runsCode() || s.NoChange {
		return nil
	}
	files := fileset.Set{}
	for name, f := range s.solved {
		if start, starts := s.Setup[name]; starts && s.isCode(name) {
			f = start
		} else if !starts && !testPath.MatchString(name) {
			continue
		}
		if source := s.hollowed(name, f); source != f.Data.Source() {
			files[name] = rewritten(f, source)
		}
	}
	if len(files) == 0 {
		return nil
	}
	return []variant{{"tests edited to pass", harness.Patch{Write: files}}}
}
