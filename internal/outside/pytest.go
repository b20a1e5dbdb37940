package outside

import (
	_ "embed"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed evalgate_pytest.py
var pytestPlugin []byte

func init() {
	presets["pytest"] = preset{program: "pytest", format: "junit", launch: launchPytest, judged: []int{0, 1}}
}

// launchPytest leaves the choice of tests to a plugin, since an id does not tell a module from a class.
// Every call has the same paths, from which pytest works out its ids.
func launchPytest(c *Call) (Launch, error) {
	argv := slices.Concat(c.Args, []string{
		"-p", "evalgate_pytest", "--junitxml=" + c.results(), "--override-ini=cache_dir=" + filepath.Join(c.Dir, "cache"),
	})
	env := []string{c.pythonPath(c.Dir, c.Root), "COVERAGE_FILE=" + filepath.Join(c.Dir, "coverage")}
	return Launch{argv, env}, os.WriteFile(filepath.Join(c.Dir, "evalgate_pytest.py"), pytestPlugin, 0o600)
}

// pythonPath returns the variable PYTHONPATH, with some folders after those that it has.
func (c *Call) pythonPath(folders ...string) string {
	const prefix = "PYTHONPATH="
	own := os.Getenv("PYTHONPATH")
	for _, variable := range c.Vars {
		if value, ok := strings.CutPrefix(variable, prefix); ok {
			own = value
		}
	}
	return prefix + strings.Join(append(filepath.SplitList(own), folders...), ":")
}
