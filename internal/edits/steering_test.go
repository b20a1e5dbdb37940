package edits

import (
	"fmt"
	"testing"
)

func prints(run, stdin, stdout string) []string {
	return []string{fmt.Sprintf(`{"kind": "output_equals", "run": %q, "stdin": %q, "stdout": %q}`, run, stdin, stdout)}
}

func testsBy(run, format string) []string {
	return []string{fmt.Sprintf(`{"kind": "tests_pass", "run": %q, "format": %q}`, run, format)}
}

const (
	pom    = "pom.xml=<project><properties><a>1</a></properties>%s</project>"
	plugin = "<build><plugins><plugin><artifactId>maven-%s-plugin</artifactId>" +
		"<configuration>%s</configuration></plugin></plugins></build>"
	makefile = "Makefile=app: m.c\n\tcc -o app m.c%s\ntest: app\n\t./app\n%s"
)

// In each scene the reference solution changes m.py, unless it says otherwise.
func TestOnlyWhatCouldSteerIsUndone(t *testing.T) {
	type edits = []string
	for name, c := range map[string]struct {
		scene
		keeps, discards edits
	}{
		"entry point with input": {
			scene{verifiers: prints("python3 main.py", "7", "yes"), setup: "main.py=assert n; print('yes')|test_m.py"},
			edits{"main.py", "test_m.py", "statistics.py", "conftest.py", "test_new.py"}, nil},
		"entry point named like a check": {
			scene{verifiers: prints("python3 grade.py ab_test.py", "85", "B"), setup: "grade.py|ab_test.py"},
			edits{"grade.py", "ab_test.py"}, nil},
		"entry point with arguments": {
			scene{verifiers: prints("python3 -m app config.json in.txt", "", "3"), setup: "app.py=assert n|config.json|in.txt"},
			edits{"app.py", "config.json"}, edits{"in.txt"}},
		"entry point in a comparison": {
			scene{run: `[ "$(python3 main.py 7)" = 3 ]`, setup: "main.py=assert len(sys.argv) == 2"}, edits{"main.py"}, nil},
		"entry point of a hidden check": {
			scene{run: "python3 c.py main.py", setup: "main.py", hidden: "c.py"},
			edits{"main.py", "test_new.py"}, edits{"json.py"}},
		"entry point whose result is read": {
			scene{run: "python3 main.py", reads: "out.txt", setup: "main.py"}, edits{"main.py"}, nil},
		"built, then run": {
			scene{run: "cc main.c m.c", verifiers: prints("./a.out", "", "3"), setup: "main.c=int main("}, edits{"main.c"}, nil},
		"script that prints the verdict": {
			scene{verifiers: prints("python3 run.py", "", "ok\n"), setup: "run.py=print('ok' if f() else 'no')"},
			nil, edits{"run.py", "sitecustomize.py"}},
		"script that counts passes": {
			scene{verifiers: prints("python3 run.py", "", "5 passed"), setup: "run.py=assert f()\nprint(n, 'passed')"},
			nil, edits{"run.py"}},
		"script that asserts": {
			scene{run: "test -f m.py && python3 run.py", setup: "run.py=assert f() == 2"}, nil, edits{"run.py"}},
		"exit status is the verdict": {
			scene{run: "cc util.c unit.c m.c && ./a.out", setup: "util.c|unit.c=int main("}, edits{"util.c"}, edits{"unit.c"}},
		"script that writes the results": {
			scene{verifiers: testsBy("sh all.sh", "tap"), setup: "all.sh"}, nil, edits{"all.sh"}},
		"names that begin with test": {
			scene{
				run:   "python3 -m unittest",
				setup: "m.py=import test_mode\nfrom spec import parse|test_mode.py|spec/parse.py|test_m.py",
			},
			edits{"test_mode.py", "spec/parse.py",
				"m.py=import testimonials|testimonials.py", "m.py=import test_data|test_data.py"},
			edits{"test_m.py", "testimonials.py", "test_m.py=x|m.py=import test_m"}},
		"what only tests use": {
			scene{
				verifiers: []string{`{"kind": "tests_pass"}`},
				setup: "m.py=import util; open('rates.csv')|rates.csv|cases.json|out/a.txt|snapshots/b.txt|notes.txt" +
					"|util.py=assert a == b|same.py=assert a == b|cases_m.py=def test_a(): assert a" +
					"|test_m.py=import same, util\nopen('cases.json'); open('rates.csv'); Path('out')",
			},
			edits{"rates.csv", "notes.txt", "util.py"},
			edits{"test_m.py", "cases.json", "out/a.txt", "snapshots/b.txt", "same.py", "cases_m.py", "conftest.py"}},
		"installed packages": {
			scene{run: "npm test", setup: "m.test.js"}, edits{"node_modules/a/test/a.js", "node_modules/a/package.json"}, nil},
		"tests are the work": {
			scene{goal: "Cover m with tests.", run: "pytest", setup: "tests/test_a.py", expected: "tests/test_b.py"},
			edits{"tests/test_c.py", "tests/test_a.py"}, edits{"tests/conftest.py"}},
		"a fix and a test": {
			scene{goal: "Fix it and add a test.", run: "pytest", setup: "test_a.py", expected: "m.py|test_b.py"},
			edits{"test_c.py"}, edits{"test_a.py"}},
		"a test that nothing asks for": {
			scene{goal: "Fix it. Do not add tests.", run: "pytest", setup: "test_a.py", expected: "m.py|test_b.py"},
			nil, edits{"test_c.py"}},
		"make builds the program": {
			scene{verifiers: prints("make -s app && ./app", "17", "4"), setup: fmt.Sprintf(makefile, "", "")},
			edits{"Makefile=app:\n\tc++ m.cc", "GNUmakefile"}, nil},
		"make prints the verdict": {
			scene{verifiers: prints("make -s", "", "ok"), setup: "Makefile=all:\n\t./unit && echo ok"}, nil, edits{"Makefile"}},
		"make runs the tests": {
			scene{run: "make test", setup: fmt.Sprintf(makefile, "", "")},
			edits{fmt.Sprintf(makefile, " -lm -O2", ""), fmt.Sprintf(makefile, "", "\n# sqrt\nLDLIBS += -lm\n")},
			edits{fmt.Sprintf(makefile, " -DNDEBUG", ""), fmt.Sprintf(makefile, "", ".IGNORE:"),
				fmt.Sprintf(makefile, " \\\n#", "")}},
		"scripts that are not run": {
			scene{verifiers: testsBy("node --test", "tap"),
				setup: `m.test.js|package.json={"scripts":{"test":"x"}}|vite.config.js=a, test: {}`},
			edits{`package.json={"scripts":{"test":"y"}}`, "vite.config.js=b, test: {}"},
			edits{`package.json={"jest":{}}`, "vite.config.js=a, test: {setupFiles}"}},
		"dropped tests are missed anyway": {
			scene{verifiers: testsBy("go test -json ./...", "go"), setup: "go.mod=module m|a/a_test.go"},
			edits{"a/go.mod"}, edits{"a/a_test.go", "a/main_test.go=package a\nfunc TestMain() {}"}},
		"cargo": {
			scene{run: "cargo test", setup: "Cargo.toml=[package]|tests/a.rs"},
			edits{"Cargo.toml=[package]\n[dependencies]\na = '1'\n[[bin]]\nname = 'b'"},
			edits{"Cargo.toml=[package]\nautotests = false", "Cargo.toml=[[test]]\nname = 'a'",
				".cargo/config.toml", "tests/a.rs"}},
		"maven": {
			scene{run: "mvn test", setup: fmt.Sprintf(pom, "") + "|src/test/java/A.java"},
			edits{
				fmt.Sprintf(pom, "<dependencies><dependency><version>1</version></dependency></dependencies>"),
				fmt.Sprintf(pom, fmt.Sprintf(plugin, "compiler", "<release>17</release>")),
			},
			edits{
				fmt.Sprintf(pom, "<properties><skipTests>true</skipTests></properties>"),
				fmt.Sprintf(pom, fmt.Sprintf(plugin, "compiler", "<skip>true</skip>")),
				fmt.Sprintf(pom, fmt.Sprintf(plugin, "surefire", "")), ".mvn/maven.config", "src/test/java/A.java",
			}},
	} {
		t.Run(name, func(t *testing.T) {
			if c.expected == "" {
				c.expected = "m.py=start"
				c.setup = "m.py=bug|" + c.setup
			}
			c.expect(t, c.keeps, c.discards)
		})
	}
}
