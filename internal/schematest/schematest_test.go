package schematest

import (
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"evalgate/schema"
)

func TestFieldsReachEveryDepth(t *testing.T) {
	fields := Fields()
	for _, want := range []string{
		"suite", "image", "image.cpus", "budget.time", "prices.*.cache_read", "gate.tasks.*.max_drop",
		"candidates.*.vars", "candidates.*.lay.home.*", "candidates.*.lay.home.*.text",
		"tasks.*.repo.commit", "tasks.*.wrong.*.files", "tasks.*.verifiers.tests_pass.timeout",
		"tasks.*.verifiers.output_equals.cases.*.stdout", "tasks.*.verifiers.llm_judge.examples.*.passes",
	} {
		if !slices.Contains(fields, want) {
			t.Errorf("%s is not among:\n%s", want, strings.Join(fields, "\n"))
		}
	}
}

// The schema's text is a second witness, for a field of a shape that the walk would pass over.
func TestEachDocumentedFieldIsListed(t *testing.T) {
	names := strings.Split(strings.Join(Fields(), "."), ".")
	documented := regexp.MustCompile(`(?m)^\t+//.*\n\t+(\w+)[?!]?:`)
	files, _ := fs.Glob(schema.Sources, "*.cue")
	for _, file := range files {
		if slices.Contains([]string{"report.cue", "manifest.cue", "presets.cue"}, file) {
			continue
		}
		data, _ := schema.Sources.ReadFile(file)
		source, _, _ := strings.Cut(string(data), "#TaskJSON:") // it is translated into a #Task
		for _, match := range documented.FindAllStringSubmatch(source, -1) {
			if !slices.Contains(names, match[1]) {
				t.Errorf("%s: %s is not listed", file, match[1])
			}
		}
	}
}
