//go:build integration

package outside

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"evalgate/internal/dockertest"
	"evalgate/schema"
)

// installedIn returns the folder in which .ci/install puts a tool.
func installedIn(tool string) string {
	cache, _ := os.UserCacheDir()
	return cmp.Or(os.Getenv("EVALGATE_TEST_"+strings.ToUpper(tool)), filepath.Join(cache, "evalgate", tool))
}

// callTool makes a call in a new copy of a project, with no network, and checks that it leaves nothing there.
func callTool(t *testing.T, project string, c Call, env ...string) *schema.Report {
	t.Helper()
	if out, err := exec.Command("unshare", "--net", "--map-root-user", "true").CombinedOutput(); err != nil {
		t.Skipf("this machine allows no network namespace: %s", out)
	}
	c.Root, c.Dir = filepath.Join(t.TempDir(), "a project"), t.TempDir()
	files, err := txtar.FS(txtar.Parse([]byte(project)))
	if err == nil {
		err = os.CopyFS(c.Root, files)
	}
	launch, errPrepare := c.Prepare()
	if err := cmp.Or(err, errPrepare); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "unshare", append([]string{"--net", "--map-root-user"}, launch.Argv...)...)
	cmd.Dir = c.Root
	cmd.Env = slices.Concat(env, launch.Env, []string{"HOME=" + t.TempDir(), "PYTHONDONTWRITEBYTECODE=1"})
	out, _ := cmd.CombinedOutput()
	report, err := c.Read(cmd.ProcessState.ExitCode(), 0)
	if err != nil {
		t.Fatalf("%s %v:\n%s", c.Preset, err, out)
	}
	_ = fs.WalkDir(os.DirFS(c.Root), ".", func(name string, _ fs.DirEntry, _ error) error {
		if _, err := fs.Stat(files, name); err != nil {
			t.Errorf("the call left %s in the project", name)
		}
		return nil
	})
	for _, task := range report.Tasks {
		if task.Planned != 1 || task.Passes != 1 {
			t.Errorf("want one trial, which passed; got %+v", task)
		}
	}
	return report
}

const everyKindOfTest = `-- promptfooconfig.yaml --
prompts: ["say {{w}}"]
providers: [echo]
extensions: ["file://more.cjs:beforeAll"]
outputPath: report.html
evaluateOptions: {repeat: 2}
defaultTest: {assert: [{type: contains, value: say}]}
tests:
  - {description: "own (1)", vars: {w: a}, options: {repeat: 3}}
  - {description: shared, vars: {w: [b, c]}}
  - {description: twin, vars: {w: d}}
  - {description: twin, vars: {w: d}, assert: [{type: contains, value: d}]}
  - {vars: {w: "file://docs/*.txt"}}
  - {description: made, vars: {w: e}, options: {transformVars: "({w: ['f', 'g']})"}}
  - file://rows.csv
scenarios: [{config: [{vars: {w: s1}}, {vars: {w: s2}}], tests: [{description: scene}]}]
-- more.cjs --
exports.beforeAll = (context) => { context.suite.tests.push({vars: {w: "added"}}); return context; };
-- rows.csv --
w,__expected
r1,contains: r1
r2,contains: r2
-- docs/x.txt --
x
-- docs/y.txt --
y
`

func TestPromptfooRunsOnlyTheNamedTasks(t *testing.T) {
	bin := installedIn("promptfoo") + "/node_modules/.bin"
	path := "PATH=" + bin + ":" + os.Getenv("PATH")
	h := &schema.Harness{Preset: "promptfoo", Run: schema.Command{Argv: []string{bin + "/promptfoo"}}}
	all := callTool(t, everyKindOfTest, Call{Harness: h}, path).Roll()
	ids := slices.Sorted(maps.Keys(all))
	if len(ids) != 13 || all[`w="r2"`] == "" || all[`w="file://docs/y.txt"`] == "" || all[`shared w="c"`] == "" {
		t.Fatalf("the tasks are %q; want 13, named by description and variables", ids)
	}
	for half := range 2 {
		call, want := Call{Harness: h}, schema.Roll{}
		for i := half; i < len(ids); i += 2 {
			call.Tasks = append(call.Tasks, &schema.Task{ID: ids[i], Digest: all[ids[i]]})
			want[ids[i]] = all[ids[i]]
		}
		if got := callTool(t, everyKindOfTest, call, path).Roll(); !maps.Equal(got, want) {
			t.Errorf("asked for %v; got %v", want, got)
		}
	}
}

func TestHarborRunsOnlyTheNamedTasksOfAJob(t *testing.T) {
	docker := dockertest.Start(t)
	project := `-- job.yaml --
n_attempts: 3
jobs_dir: jobs
agents: [{name: nop, model_name: openai/old}]
datasets: [{path: one}, {path: two}]
tasks: [{path: alone/d}]
`
	names := map[string]string{"one/a[1]": "org/first", "one/a1": "org/b", "two/c": "org/c", "alone/d": "org/d"}
	for dir, name := range names {
		project += strings.NewReplacer("DIR", dir, "NAME", name, "IMAGE", dockertest.Image).Replace(`-- DIR/task.toml --
task.name = "NAME"
environment.docker_image = "IMAGE"
-- DIR/instruction.md --
Rest.
-- DIR/environment/docker-compose.yaml --
services: {main: {network_mode: none, stop_grace_period: 0s}}
-- DIR/tests/test.sh --
echo 1 >/logs/verifier/reward.txt
`)
	}
	run := schema.Command{Argv: []string{installedIn("harbor") + "/bin/harbor"}}
	call := Call{
		Harness: &schema.Harness{Preset: "harbor", Run: run, Args: []string{"-c", "job.yaml"}},
		Tasks:   []*schema.Task{{ID: "org/first"}},
		Model:   "openai/new",
	}
	report := callTool(t, project, call, append(docker.Env, "PATH="+docker.Bin+":"+os.Getenv("PATH"))...)
	system := string(report.Metadata.Candidate.Meta["system"])
	if len(report.Tasks) != 1 || report.Tasks[0].TaskID != "org/first" || system != `"nop__new"` {
		t.Errorf("got %v from %s; want org/first alone, from the candidate's model", report.Roll(), system)
	}
}
