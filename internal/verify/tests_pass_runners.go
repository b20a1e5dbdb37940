package verify

import (
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/testresult"
	"evalgate/schema"
)

// A runner is a way to run tests and to read their results.
type runner struct {
	command schema.Command
	shown   schema.Command // what a person would type for the same
	parse   testresult.Parser
	report  string // the file that the results go to; "" for standard output
	reports string // in place of that, a glob for several

	unittest *unittest // set for the built-in runner, which has no parse

	// The files that it takes for tests, each of which must yield one; nil if that is not known.
	testFile *regexp.Regexp
}

// reportFile is where in the workspace a named runner writes its results.
const reportFile = ".evalgate-results"

// runners are the values of a verifier's runner field.
var runners = map[string]func(*testsPass) runner{
	"pytest": pytestRunner, "go": goRunner, "node": nodeRunner, "jest": jestRunner,
	"vitest": vitestRunner, "mocha": mochaRunner, "cargo": cargoRunner, "maven": mavenRunner,
}

var (
	pytestFile = regexp.MustCompile(`(^|/)(test_[^/]*|[^/]*_test)\.py$`)
	goFile     = regexp.MustCompile(`_test\.go$`)
	goName     = regexp.MustCompile(`^(Test|Example|Fuzz)\w*$`)
	scriptFile = regexp.MustCompile(`\.(test|spec)\.[cm]?[jt]sx?$`)
	mochaFile  = regexp.MustCompile(`(^test/[^/]*|\.(test|spec))\.[cm]?js$`)
	cargoFile  = regexp.MustCompile(`^tests/[^/]*\.rs$`)
	mavenFile  = regexp.MustCompile(`(^|/)src/test/.*/(Test[^/]*|[^/]*Tests?)\.(java|kt)$`)
)

// These match a task's own command if it plainly runs every test.
var (
	wholePytest = regexp.MustCompile(`^(python3? -m )?pytest( -[qvxs]+| --junit-?xml[= ]\S+| -p \S+)*$`)
	wholeGo     = regexp.MustCompile(`^go test( -(json|v|race|count=1|vet=off))* \./\.\.\.$`)
)

// testFileOf returns the testFile of a task's own command.
func testFileOf(run schema.Command) *regexp.Regexp {
	switch line := strings.TrimSpace(run.Shell) + strings.Join(run.Argv, " "); {
	case wholePytest.MatchString(line):
		return pytestFile
	case wholeGo.MatchString(line):
		return goFile
	}
	return nil
}

// newRunner returns a runner that runs script. There, "$@" is the verifier's
// args or, if it has none, the targets.
func (v *testsPass) newRunner(shown, script string, testFile *regexp.Regexp, targets ...string) runner {
	args := v.Args
	if len(args) > 0 {
		testFile = nil // they may choose among the files
	} else {
		args = targets
	}
	return runner{
		command:  schema.Command{Argv: slices.Concat([]string{"/bin/sh", "-c", script, "sh"}, args)},
		shown:    schema.Command{Argv: slices.Concat(strings.Fields(shown), v.Args)},
		testFile: testFile,
	}
}

func (r runner) reading(parse testresult.Parser, report string) runner {
	r.parse, r.report = parse, report
	return r
}

func pytestRunner(v *testsPass) runner {
	const script = `exec python3 -m pytest -p no:cacheprovider --maxfail=0 --continue-on-collection-errors ` +
		`-o junit_family=xunit1 --junitxml=` + reportFile + ` "$@"`
	return v.newRunner("python3 -m pytest", script, pytestFile).reading(testresult.JUnit, reportFile)
}

func goRunner(v *testsPass) runner {
	script := "exec go test -json -count=1"
	// An ignored test is not run, since its panic would end the others.
	skipped := slices.DeleteFunc(slices.Clone(v.Ignore), func(name string) bool { return !goName.MatchString(name) })
	if len(skipped) > 0 {
		script += " -skip='^(" + strings.Join(skipped, "|") + ")$'"
	}
	return v.newRunner("go test", script+` "$@"`, goFile, "./...").reading(testresult.Go, "")
}

func nodeRunner(v *testsPass) runner {
	// Left to itself, Node passes over *.spec.js. Its TAP names no files, so all are named to it.
	var targets []string
	if len(v.files(regexp.MustCompile(`\.spec\.[cm]?js$`))) > 0 {
		targets = v.files(regexp.MustCompile(nodeFile.String() + `|\.spec\.[cm]?js$`))
	}
	const script = `exec node --test --test-reporter=tap "$@"`
	return v.newRunner("node --test", script, nil, targets...).reading(testresult.TAP, "")
}

func jestRunner(v *testsPass) runner {
	script := "exec " + v.packaged("jest") + ` --ci --no-watchman --json --outputFile="$PWD/` + reportFile + `"`
	if len(v.files(regexp.MustCompile(`^(package\.json|jest\.config\.\w+)$`))) == 0 && len(v.Args) == 0 {
		script += ` --config={}` // Jest refuses to start without either
	}
	return v.newRunner(v.packaged("jest"), script+` "$@"`, scriptFile).reading(testresult.Jest, reportFile)
}

func vitestRunner(v *testsPass) runner {
	script := "exec " + v.packaged("vitest") + ` run --globals --reporter=default --reporter=json ` +
		`--outputFile.json="$PWD/` + reportFile + `" "$@"`
	return v.newRunner(v.packaged("vitest")+" run", script, scriptFile).reading(testresult.Jest, reportFile)
}

func mochaRunner(v *testsPass) runner {
	var targets []string
	settings := regexp.MustCompile(`"mocha"\s*:\s*\{`).Match(v.task.Setup.With(v.task.Hidden)["package.json"].Data.Bytes())
	if !settings && len(v.files(regexp.MustCompile(`^\.mocharc\.`))) == 0 && len(v.files(scriptFile)) > 0 {
		targets = v.files(mochaFile) // left to itself, Mocha looks only at the top of test/
	}
	script := "exec " + v.packaged("mocha") + ` --exit --reporter=xunit ` +
		`--reporter-option output=` + reportFile + ` "$@"`
	return v.newRunner(v.packaged("mocha"), script, scriptFile, targets...).reading(testresult.JUnit, reportFile)
}

func cargoRunner(v *testsPass) runner {
	script := `exec cargo test --no-fail-fast --color=never` + v.offline() + ` "$@" 2>&1`
	return v.newRunner("cargo test", script, cargoFile).reading(testresult.Cargo, "")
}

func mavenRunner(v *testsPass) runner {
	// Java heeds neither TMPDIR nor HOME. Online, Maven needs a repository that it can write.
	options := `-XX:-UsePerfData '-Djava.io.tmpdir=$TMPDIR'`
	if v.Network {
		options += ` '-Duser.home=$HOME'`
	}
	script := `export JAVA_TOOL_OPTIONS="` + options + `"; ` +
		`exec mvn --batch-mode -Dmaven.test.failure.ignore` + v.offline() + ` test "$@"`
	r := v.newRunner("mvn test", script, mavenFile).reading(testresult.JUnit, "")
	r.reports = "**/target/surefire-reports/TEST-*.xml"
	return r
}

func (v *testsPass) offline() string {
	if v.Network {
		return ""
	}
	return " --offline"
}

// packaged names a program in the task's own node_modules, if it has one
// there, or else on PATH. One that a candidate installs is never used.
func (v *testsPass) packaged(program string) string {
	local := "node_modules/.bin/" + program
	if _, ok := v.task.Setup.With(v.task.Hidden)[local]; ok {
		return local
	}
	return program
}
