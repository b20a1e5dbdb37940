package scaffold

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"cuelang.org/go/cue/literal"

	"evalgate/internal/fileset"
	"evalgate/internal/outside"
	"evalgate/internal/text"
	"evalgate/schema"
)

// A Plan is the files of a new suite, and what its user should know of them.
type Plan struct {
	Files []File
	Notes []string
}

// A sighting is what a folder holds of one tool's evaluations.
type sighting struct {
	files    []string // by which it was noticed; nil if it was not
	args     []string
	doubtful bool // they may be ordinary unit tests
}

// tools are the presets in order of precedence: the projects of the others have unit tests too.
var tools = []string{"promptfoo", "inspect", "harbor", "pytest"}

// Start returns the suite for dir. With no template that is one for the harness which it has, or else the sample.
func Start(ctx context.Context, dir, template string) (Plan, error) {
	plan, err := suitePlan(ctx, dir, template)
	if attributes := filepath.Join(dir, schema.BaselinesDir, ".gitattributes"); !fileset.Exists(attributes) {
		plan.Files = append(plan.Files, File{attributes, "*.json linguist-generated gitlab-generated\n"})
	}
	return plan, err
}

func suitePlan(ctx context.Context, dir, template string) (Plan, error) {
	if template != "" && !slices.Contains(tools, template) {
		files, err := Suite(dir, template)
		return Plan{Files: files}, err
	}
	project := outside.ReadProject(ctx, fileset.Resolve(dir))
	if template != "" {
		return harnessPlan(dir, project, template, sight(project, template)), nil
	}
	var notes []string
	for _, tool := range tools {
		switch seen := sight(project, tool); {
		case seen.doubtful:
			notes = append(notes, fmt.Sprintf("%s looked like unit tests, so this is the sample; "+
				"to gate those with pytest, remove these files and pass --template pytest", text.Some(seen.files)))
		case seen.files != nil:
			plan := harnessPlan(dir, project, tool, seen)
			noticed := fmt.Sprintf("noticed evaluations for %s in %s; for another kind of suite, remove %s and pass --template",
				tool, text.Some(seen.files), schema.SuiteFile)
			plan.Notes = slices.Insert(plan.Notes, 0, noticed)
			return plan, nil
		}
	}
	files, err := Suite(dir, DefaultTemplate)
	return Plan{files, notes}, err
}

var (
	pytestFile = regexp.MustCompile(`(^|/)(test_[^/]*|[^/]*_test)\.py$`)
	evalPath   = regexp.MustCompile(`(^|[/_])(evals?|evaluations?)/|(^|[/_])evals[_.]`)
	callsModel = regexp.MustCompile(`(?m)^\s*(from|import) (\w+\.)*` +
		`(agents?|\w+_agent|llm|openai|anthropic|litellm|lang(chain|graph|smith)\w*|pydantic_ai|dspy|deepeval|ragas)\b`)
)

func sight(p outside.Project, tool string) sighting {
	switch tool {
	case "promptfoo":
		return sighting{files: having(p.Files, func(name string) bool { return strings.HasPrefix(name, "promptfooconfig.") })}
	case "inspect":
		return sighting{files: p.InspectFiles()}
	case "harbor":
		return sightHarbor(p)
	}
	tests := having(p.Files, pytestFile.MatchString)
	if evals := having(tests, evalPath.MatchString); evals != nil {
		return sighting{files: evals, args: argsFor(evals, tests)}
	}
	if evals := (outside.Project{Root: p.Root, Files: tests}).Python(callsModel); evals != nil {
		return sighting{files: evals}
	}
	return sighting{files: tests, doubtful: tests != nil}
}

// argsFor returns the paths that have pytest run evals, and none of the other tests.
func argsFor(evals, tests []string) (args []string) {
	others := having(tests, func(name string) bool { return !slices.Contains(evals, name) })
	if others == nil {
		return nil
	}
	for _, name := range evals {
		folder := path.Dir(name)
		inFolder := func(other string) bool { return strings.HasPrefix(other, folder+"/") }
		if folder != "." && !slices.ContainsFunc(others, inFolder) {
			name = folder
		}
		args = append(args, name)
	}
	return fileset.Outermost(args)
}

// sightHarbor looks for task folders, and takes the data set of the first.
func sightHarbor(p outside.Project) sighting {
	tasks := having(p.Files, func(name string) bool {
		return path.Base(name) == "task.toml" && slices.Contains(p.Files, path.Join(path.Dir(name), "instruction.md"))
	})
	if tasks == nil {
		return sighting{}
	}
	return sighting{files: tasks, args: []string{"--path", path.Dir(path.Dir(tasks[0]))}}
}

func harnessPlan(dir string, p outside.Project, tool string, seen sighting) Plan {
	agent := guessAgent(p, tool, seen)
	check := "check that the candidate's files are all of your agent, and none of its tests"
	if agent == nil {
		agent, check = []string{"agent"}, `put your agent's files and folders in place of "agent" in the candidate's files`
	}
	notes, candidate := []string{check}, "files: "+cueList(agent)
	switch tool {
	case "harbor":
		seen.args = append(seen.args, "--agent", harborAgent(p))
		candidate = "{" + candidate + `, vars: PYTHONPATH: "."}`
		notes = append(notes, "check the --agent in args, and give the candidate its model")
	case "inspect":
		notes = append(notes, "give the candidate a model, unless the tasks or INSPECT_EVAL_MODEL name one")
	}
	harness := fmt.Sprintf("preset: %q", tool)
	if seen.args != nil {
		harness = fmt.Sprintf("{%s, args: %s}", harness, cueList(seen.args))
	}
	content := fmt.Sprintf("suite: %q\nharness: %s\ncandidates: mine: %s\n", "my-evals", harness, candidate)
	return Plan{[]File{{filepath.Join(dir, schema.SuiteFile), content}}, notes}
}

var harborAgentClass = regexp.MustCompile(`(?m)^class (\w+)\(Base(Installed)?Agent\)`)

// harborAgent returns the project's own agent as Harbor names it, or else a stock one.
func harborAgent(p outside.Project) string {
	for _, file := range p.Python(harborAgentClass) {
		source, _ := os.ReadFile(filepath.Join(p.Root, file)) // one that is gone has no class
		if class := harborAgentClass.FindSubmatch(source); class != nil {
			return strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".") + ":" + string(class[1])
		}
	}
	return "terminus-2"
}

var (
	agentName = regexp.MustCompile(`(?i)^(src|lib|app)$|agent|prompt|provider|solver|skill`)
	notAgent  = regexp.MustCompile(
		`^(tests?|evals?|evaluations?|docs?|examples?|scripts|logs|jobs|conftest|setup|noxfile)(\.py)?$|` +
			`judge|grader|scorer|assert|metric`)
)

// guessAgent returns the entries at the top of a project that have an agent's name, or hold Python that is no test.
func guessAgent(p outside.Project, tool string, seen sighting) (entries []string) {
	judging := outside.ReadConfig(&schema.Harness{Preset: tool, Args: seen.args}, p.Root).Judging
	for _, file := range p.Files {
		top, _, _ := strings.Cut(file, "/")
		isTask := slices.Contains(seen.files, file) || slices.Contains(judging, file) || pytestFile.MatchString(file) ||
			tool == "harbor" && slices.Contains(seen.args, top)
		isCode := path.Ext(file) == ".py" && strings.Count(file, "/") <= 1
		if !isTask && !notAgent.MatchString(top) && (isCode || agentName.MatchString(top)) {
			entries = append(entries, top)
		}
	}
	if tool == "promptfoo" { // its configuration names the prompts and the model
		entries = append(entries, seen.files...)
	}
	return fileset.Outermost(entries)
}

func having(names []string, keep func(string) bool) (kept []string) {
	for _, name := range names {
		if keep(name) {
			kept = append(kept, name)
		}
	}
	return kept
}

func cueList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = literal.String.Quote(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
