package triage

import (
	"flag"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"evalgate/internal/fileset"
	"evalgate/internal/trial"
	"evalgate/schema"
)

// TestMain fixes the properties' seed, unless -rapid.seed gives another.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

const secret = "the-SECRET-answer"

// messages are the verifiers' own, with the answer wherever one could stand.
var messages = []string{
	"file_equals: @ differs from what is expected\n-@",
	"regex_match: nothing in @ matches @",
	"regex_match: line 1 of a.txt matches @, and nothing may\n@",
	"shell_exit_zero: `grep @\n@` exited with status 1\nValueError: @",
	"shell_exit_zero: nothing that `@` printed matches @",
	"tests_pass: 1 of 2 tests failed: @\nE   AssertionError: @",
	`tests_pass: test "@" did not run`,
	"llm_judge: @ does not exist",
	"@: @",
}

var codes = append(slices.Sorted(maps.Keys(phrases)), "of_a_later_version")

func drawRun(t *rapid.T) (report *schema.Report, tasks []*schema.Task, records []trial.Record) {
	long := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(rapid.OneOf(rapid.String(), rapid.Just("\x1b\xff\n::")).Draw(t, "text"), rapid.IntRange(1, 40).Draw(t, "times"))
	})
	report = &schema.Report{}
	for i := range rapid.IntRange(0, 12).Draw(t, "tasks") {
		task := &schema.Task{
			ID: fmt.Sprintf("%02d", i) + rapid.String().Draw(t, "id"), Goal: long.Draw(t, "goal"),
			Hidden:    fileset.Set{"check": {Data: fileset.Text("SECRET\r\n  " + secret + "\r\n")}},
			Verifiers: []schema.Verifier{{Kind: "file_equals"}, {Kind: "regex_match"}, {Kind: "shell_exit_zero"}, {Kind: "tests_pass"}, {Kind: "llm_judge"}},
		}
		result := schema.TaskResult{TaskID: task.ID}
		for index := range rapid.IntRange(1, 10).Draw(t, "trials") {
			s := schema.Sample{
				Index: index, Edits: rapid.IntRange(0, 5).Draw(t, "edits"), SelfReported: new(rapid.Bool().Draw(t, "claim")),
				Detail: strings.ReplaceAll(rapid.SampledFrom(messages).Draw(t, "message"), "@", secret),
				Cause:  &schema.Cause{Verifier: "file_equals", Code: rapid.SampledFrom(codes).Draw(t, "code"), Path: secret},
			}
			log := trial.Log{Output: long.Draw(t, "output") + secret, Diff: "+" + secret, Message: s.Detail}
			result.Samples = append(result.Samples, s)
			records = append(records, trial.Record{TaskID: task.ID, Sample: s, Log: log})
		}
		report.Tasks, tasks = append(report.Tasks, result), append(tasks, task)
	}
	return report, tasks, records
}

func TestDigestIsBoundedRankedAndKeepsSecrets(t *testing.T) {
	heading := regexp.MustCompile(`(?m)^\d+\. (\d+) trial`)
	rapid.Check(t, func(t *rapid.T) {
		report, tasks, records := drawRun(t)
		limit := rapid.IntRange(MinBytes, 2*DefaultBytes).Draw(t, "limit")
		got, err := Write(report, func(visit func(trial.Record)) error {
			for _, r := range records {
				visit(r)
			}
			return nil
		}, tasks, limit)
		if err != nil || len(got) > limit || !utf8.ValidString(got) || strings.Contains(got, "\x1b") {
			t.Fatalf("got %d bytes, %v; want at most %d of plain text:\n%q", len(got), err, limit, got)
		}
		if strings.Contains(got, "SECRET") || strings.Contains(got, "-answer") {
			t.Fatalf("the digest gives the answer away:\n%s", got)
		}
		last, sum := len(records), 0
		for _, found := range heading.FindAllStringSubmatch(got, -1) {
			n, _ := strconv.Atoi(found[1])
			if n > last {
				t.Fatalf("a group of %d follows one of %d:\n%s", n, last, got)
			}
			last, sum = n, sum+n
		}
		if sum != len(records) && !strings.Contains(got, "left out for room") {
			t.Fatalf("the groups hold %d of %d failures:\n%s", sum, len(records), got)
		}
	})
}
