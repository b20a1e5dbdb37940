package outside

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"evalgate/internal/fileset"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

const fileScheme = "file://"

var (
	// Under inputKeys are files that the agent is made of, or is given.
	inputKeys = []string{"prompts", "providers", "targets", "vars", "nunjucksFilters"}
	// Under pathKeys a path needs no file://.
	pathKeys = []string{"tests", "vars", "path", "$ref", "scenarios", "defaultTest", "prompts"}

	fileURL    = regexp.MustCompile(fileScheme + "([^\r\n\"'`,;]+)")
	quotedPath = regexp.MustCompile("[\"'`](?:" + fileScheme + ")?([^\r\n\"'`]*[./][^\r\n\"'`]+)[\"'`]")
	// pathSuffix is a function, a sheet or a JSON pointer.
	pathSuffix = regexp.MustCompile(`(:[\w.:]+|#.*)$`)
	script     = regexp.MustCompile(`\.([cm]?[jt]s|py|rb)$`)
)

// A trail gathers the files that promptfoo's configuration leads to.
type trail struct {
	Config
	root, base string // base is the folder of the configuration that is being followed
	seen       map[step]bool
}

type step struct {
	path    string
	judging bool
}

func readPromptfooConfig(args []string, root string) Config {
	t := trail{root: root, base: root, seen: map[step]bool{}}
	t.agentKeys = []string{"description", "prompts", "providers", "targets"}
	configs, _ := cutFlag(args, true, "-c", "--config")
	if configs == nil {
		configs = []string{"."}
	}
	for _, config := range configs {
		for _, path := range slices.Concat(matches(root, config), matches(root, config+"/promptfooconfig.*")) {
			t.Files = append(t.Files, fileset.Relative(root, path))
			t.base = filepath.Dir(path)
			t.read(path, true)
		}
	}
	tests, _ := cutFlag(args, false, "-t", "--tests", "-v", "--vars", "-a", "--assertions")
	for _, name := range tests {
		t.follow(root, name, true)
	}
	return t.Config
}

// matches returns the files that a path or a glob names from a folder.
func matches(dir, pattern string) []string {
	path := from(dir, pattern)
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return []string{path}
	}
	if !strings.ContainsAny(pattern, "*?[{") {
		return nil
	}
	fixed, glob := doublestar.SplitPattern(filepath.Clean(pattern))
	names, _ := doublestar.Glob(os.DirFS(from(dir, fixed)), glob, doublestar.WithFilesOnly()) // a bad one has none
	for i, name := range names {
		names[i] = filepath.Join(from(dir, fixed), name)
	}
	return names
}

// follow takes in what a file in dir refers to.
func (t *trail) follow(dir, reference string, judging bool) {
	name := pathSuffix.ReplaceAllString(strings.TrimPrefix(strings.TrimSpace(reference), fileScheme), "")
	for _, path := range slices.Concat(matches(t.base, name), matches(dir, name)) {
		if t.seen[step{path, judging}] {
			continue
		}
		t.seen[step{path, judging}] = true
		if judging {
			t.Judging = append(t.Judging, fileset.Relative(t.root, path))
		} else {
			t.Inputs = append(t.Inputs, fileset.Relative(t.root, path))
		}
		t.read(path, judging)
	}
}

// read follows the references in a file.
func (t *trail) read(path string, judging bool) {
	dir, extension := filepath.Dir(path), filepath.Ext(path)
	isData := slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl", ".csv"}, extension)
	if !isData && !script.MatchString(path) {
		return
	}
	text, _ := os.ReadFile(path)
	var document any
	switch {
	case !isData: // what a program does with a file cannot be told
		for _, match := range quotedPath.FindAllStringSubmatch(string(text), -1) {
			t.follow(dir, match[1], false)
			t.follow(dir, match[1]+extension, false)
		}
	case extension != ".csv" && extension != ".jsonl" && yaml.Unmarshal(text, &document) == nil:
		t.walk(dir, "", document, judging)
	default:
		for _, match := range fileURL.FindAllStringSubmatch(string(text), -1) {
			t.follow(dir, match[1], judging)
		}
	}
}

// walk follows the references in the value of a key.
func (t *trail) walk(dir, key string, value any, judging bool) {
	switch value := value.(type) {
	case string:
		if strings.HasPrefix(value, fileScheme) || slices.Contains(pathKeys, key) {
			t.follow(dir, value, judging)
		}
	case []any:
		for _, item := range value {
			t.walk(dir, key, item, judging)
		}
	case map[string]any:
		for name, item := range value {
			t.walk(dir, name, item, judging && !slices.Contains(inputKeys, name))
		}
	}
}
