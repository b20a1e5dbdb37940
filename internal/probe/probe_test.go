package probe

import (
	"flag"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"evalgate/internal/fileset"
	"evalgate/internal/trial"
	"evalgate/schema"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line can still override it
	os.Exit(m.Run())
}

func TestCatalogMatchesTheSchema(t *testing.T) {
	source, err := schema.Sources.ReadFile("probes.cue")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, m := range regexp.MustCompile(`"(\w+)"`).FindAllStringSubmatch(string(source), -1) {
		names = append(names, m[1])
	}
	if !slices.Equal(names, Names()) {
		t.Errorf("#Probe has %q; the catalog has %q", names, Names())
	}
}

func TestAReferenceNearItsTimeOutIsFlaggedOnce(t *testing.T) {
	for elapsed, want := range map[time.Duration]int{4 * time.Second: 0, 6 * time.Second: 1} {
		run := trial.VerifierRun{Elapsed: elapsed, Timeout: 10 * time.Second}
		s := &subject{Task: &schema.Task{ID: "slow"}, commands: []trial.VerifierRun{run, run}}
		if j := new(campaign).judge(t.Context(), s, new(Mutation)); len(j.notices) != want || j.findings != nil {
			t.Errorf("after %v of 10s: notices %q and findings %v; want %d and none", elapsed, j.notices, j.findings, want)
		}
	}
}

func TestMutantsAreBoundedAndDeterministic(t *testing.T) {
	line := rapid.SampledFrom([]string{"a = b + 1\n", "if x < 2 and y:\n", "pass\n", "\n", "# 1 + 1\n", "s = 'é < 3'\r\n", "return True"})
	rapid.Check(t, func(t *rapid.T) {
		task := &schema.Task{Setup: fileset.Set{}, Expected: fileset.Set{}}
		for _, files := range []fileset.Set{task.Setup, task.Expected} {
			for _, name := range []string{"a.py", "b.py"} {
				files[name] = textFile(strings.Join(rapid.SliceOfN(line, 0, 60).Draw(t, name), ""))
			}
		}
		got := mutants(newSubject("", task))
		if len(got) > maxMutants || !reflect.DeepEqual(got, mutants(newSubject("", task))) {
			t.Fatalf("%d mutants; want at most %d, and the same each time", len(got), maxMutants)
		}
		for _, m := range got {
			if m.Write["a.py"].Equal(task.Expected["a.py"]) == m.Write["b.py"].Equal(task.Expected["b.py"]) {
				t.Fatalf("mutant %q does not change exactly one file", m.name)
			}
		}
	})
}

func TestMutantsSpareStringsCommentsAndUnchangedLines(t *testing.T) {
	var names []string
	for _, m := range mutants(newSubject("", &schema.Task{
		Setup:    fileset.Set{"a.py": textFile("x = 1 + 1\n")},
		Expected: fileset.Set{"a.py": textFile("x = 1 + 1\ny = x < 5, '2 + 2'  # 3 + 3\n")},
	})) {
		names = append(names, m.name)
	}
	if want := []string{"a.py:2: < to <=", "a.py:2: 5 to 6"}; !slices.Equal(names, want) {
		t.Errorf("the mutants are %q; want %q", names, want)
	}
}

func TestLeaks(t *testing.T) {
	const (
		head  = "def load_settings(path):\n"
		fix   = "    with open(path, encoding='utf-8') as file:\n"
		tail  = "        return parse_settings(file.read())\n"
		buggy = head + "    with open(path) as file:\n" + tail
	)
	for _, c := range []struct{ name, goal, file, content, want string }{
		{"none", "Read it as UTF-8.", "notes.md", "See a.py.", ""},
		{"goal", "Use" + fix, "notes.md", "", "in the goal"},
		{"notes", "", "notes.md", fix, "in notes.md"},
		{"copy", "", "old.py", "# kept\n" + head + fix + tail, "in old.py"},
		{"comment", "", "a.py", buggy + "#" + fix, "in a comment"},
		{"git", "", "lib/.git/HEAD", "ref", "a .git"},
		{"gitignore", "", ".gitignore", "*.o", ""},
		{"a line in common", "", "b.py", "def count(path):\n" + fix + "        return len(file.read())\n", ""},
	} {
		got := newSubject("", &schema.Task{
			Goal:     c.goal,
			Setup:    fileset.Set{"a.py": textFile(buggy)}.With(fileset.Set{c.file: textFile(c.content)}),
			Expected: fileset.Set{"a.py": textFile(head + fix + tail)},
		}).leak()
		if !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("%s: the leak is %q; want %q", c.name, got, c.want)
		}
	}
}
