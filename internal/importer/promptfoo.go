package importer

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"evalgate/internal/rawjson"
	"evalgate/internal/text"
)

// promptfooError is the failureReason of a row whose provider failed.
const promptfooError = 2

type promptfooFile struct {
	Results struct {
		Timestamp string
		Results   []promptfooRow
	}
	RuntimeOptions struct{ Repeat int }
	Config         struct{ BasePath string }
}

type promptfooRow struct {
	TestIdx, PromptIdx int
	Provider           struct{ ID, Label string }
	Prompt             struct{ Label string }
	TestCase           *promptfooTest
	Success            bool
	Score              *float64
	FailureReason      int
	Error              string
	LatencyMS          float64
	Response           struct {
		Cached     bool
		Cost       *float64 // the row's own is 0 when it is unknown
		Error      scalar
		TokenUsage struct{ Prompt, Completion *int64 }
	}
	GradingResult struct {
		ComponentResults []struct {
			Metadata struct{ GraderError bool }
		}
	}
}

type promptfooTest struct {
	Description string
	Vars        map[string]any
	Assert      []promptfooAssertion
	Threshold   *float64
	Metadata    struct{ Evalgate promptfooMark }
}

// A promptfooMark is what the harness preset wrote on a test, having seen the others too.
type promptfooMark struct {
	Digest string
	ID     []byte // set in a run of some of the tests
}

// A promptfooAssertion holds the fields that say what is asked. The others vary with the machine.
type promptfooAssertion struct {
	Type                                string
	Value, Threshold, Weight, Transform any
	Assert                              []promptfooAssertion
}

func (r *promptfooRow) provider() string { return cmp.Or(r.Provider.Label, r.Provider.ID) }

func (b *batch) readPromptfoo(path string) error {
	var file promptfooFile
	if err := readJSON(path, &file); err != nil {
		return err
	}
	all := file.Results.Results
	if len(all) == 0 || slices.ContainsFunc(all, func(r promptfooRow) bool { return r.TestCase == nil }) {
		return errors.New("it has no results.results with a testCase each; write it with a current promptfoo: promptfoo eval -o results.json")
	}
	slices.SortStableFunc(all, func(x, y promptfooRow) int { return cmp.Compare(x.TestIdx, y.TestIdx) })
	rows, err := b.pickColumn(all)
	if err != nil {
		return err
	}
	for i, last := 0, -1; i < len(all); last, i = all[i].TestIdx, i+1 {
		if all[i].TestIdx > last+1 {
			b.incomplete[rows[0].provider()] = fmt.Sprintf("promptfoo's run has no result for testIdx %d", last+1)
		}
	}
	b.startedAt = cmp.Or(b.startedAt, file.Results.Timestamp)
	return b.addPromptfooRows(worstOfEachMark(rows), file.RuntimeOptions.Repeat, file.Config.BasePath)
}

// pickColumn returns the rows of one provider and prompt.
func (b *batch) pickColumn(all []promptfooRow) ([]promptfooRow, error) {
	providers := map[string]bool{}
	for _, r := range all {
		providers[r.provider()] = true
	}
	provider, err := pick("system", b.System, providers)
	if err != nil {
		return nil, err
	}
	labels := map[int]string{}
	for _, r := range all {
		if r.provider() == provider {
			labels[r.PromptIdx] = r.Prompt.Label
		}
	}
	var choices []string
	var chosen []int
	for i, column := range slices.Sorted(maps.Keys(labels)) {
		choices = append(choices, fmt.Sprintf("%d: %s", i+1, labels[column]))
		if b.Prompt == "" || b.Prompt == labels[column] || b.Prompt == strconv.Itoa(i+1) {
			chosen = append(chosen, column)
		}
	}
	if len(chosen) != 1 {
		return nil, fmt.Errorf("%q has %s; pick one with --prompt, by number or label:%s", provider, text.Count(len(choices), "prompt"), list(choices))
	}
	return slices.DeleteFunc(slices.Clone(all), func(r promptfooRow) bool { return r.provider() != provider || r.PromptIdx != chosen[0] }), nil
}

// worstOfEachMark leaves one row of a marked test, which has several if a transform gave it a list of values.
func worstOfEachMark(rows []promptfooRow) (kept []promptfooRow) {
	places := map[string]int{}
	for _, r := range rows {
		mark := r.TestCase.Metadata.Evalgate.Digest
		at, seen := places[mark]
		switch {
		case mark == "" || !seen:
			places[mark] = len(kept)
			kept = append(kept, r)
		case kept[at].Success && !r.Success:
			r.TestCase = kept[at].TestCase
			kept[at] = r
		}
	}
	return kept
}

// addPromptfooRows groups repeats by their test's content, since each has a testIdx of its own.
func (b *batch) addPromptfooRows(rows []promptfooRow, repeat int, base string) error {
	digests, ids := promptfooTasks(rows, base)
	run, cached := map[string]int{}, 0
	for i, r := range rows {
		t := trial{system: r.provider(), task: ids[i], digest: digests[i]}
		if r.fill(&t, b.PassScore != nil); r.Response.Cached {
			cached++
		}
		if err := b.add(t); err != nil {
			return err
		}
		run[t.task]++
	}
	for _, id := range slices.Sorted(maps.Keys(run)) {
		if err := b.addMissing(trial{system: rows[0].provider(), task: id}, max(repeat, 0)-run[id]); err != nil {
			return err
		}
	}
	if cached > 0 {
		b.noticef("%s came from promptfoo's cache, and so repeat an earlier run; use promptfoo eval --no-cache", text.Count(cached, "result"))
	}
	return nil
}

func (r *promptfooRow) fill(t *trial, byScore bool) {
	s := &t.sample
	s.Passed, s.Detail, s.LatencyMS = r.Success, r.Error, r.LatencyMS
	s.Score = r.Score
	if !r.Response.Cached {
		s.Cost, s.InputTokens, s.OutputTokens = r.Response.Cost, r.Response.TokenUsage.Prompt, r.Response.TokenUsage.Completion
	}
	erred := r.FailureReason == promptfooError || !r.Success && r.Response.Error != ""
	for _, part := range r.GradingResult.ComponentResults {
		erred = erred || !r.Success && part.Metadata.GraderError
	}
	if erred {
		t.fail(cmp.Or(r.Error, string(r.Response.Error)))
	} else if byScore {
		t.score = r.Score
	}
}

// rowNumber is how promptfoo describes a row of a table that has no description.
var rowNumber = regexp.MustCompile(`^Row #\d+$`)

// maxIDVars is how many characters of a test's variables its id shows.
const maxIDVars = 80

// promptfooTasks returns each row's digest and task id. The id is the test's
// description, followed by as much as it takes to tell the test from the others.
// The config's folder is base, or "" if the results do not name it.
func promptfooTasks(rows []promptfooRow, base string) (digests, ids []string) {
	digests, ids = make([]string, len(rows)), make([]string, len(rows))
	folder, vars := fileScheme+base+"/", make([]string, len(rows))
	if base == "" {
		folder = commonFolder(rows)
	}
	for i, r := range rows {
		test := r.TestCase
		maps.DeleteFunc(test.Vars, func(name string, _ any) bool { // promptfoo adds these as it runs
			return strings.HasPrefix(name, "__") || name == "_conversation" || name == "sessionId"
		})
		vars[i] = strings.ReplaceAll(test.varsText(), folder, fileScheme)
		content := digest(filePath.ReplaceAllString(vars[i], fileScheme), test.Assert, test.Threshold)
		digests[i] = cmp.Or(test.Metadata.Evalgate.Digest, content)
		ids[i] = rowNumber.ReplaceAllString(strings.TrimSpace(test.Description), "")
	}
	for _, suffix := range []func(int) string{
		func(i int) string { return shortVars(vars[i]) },
		func(i int) string { return shortHash(digests[i], vars[i]) },
	} {
		first, unclear := map[string]string{}, map[string]bool{"": true}
		for i, id := range ids {
			test := digests[i] + vars[i]
			if first[id] = cmp.Or(first[id], test); first[id] != test {
				unclear[id] = true
			}
		}
		for i, id := range ids {
			if unclear[id] {
				ids[i] = strings.TrimSpace(id + " " + suffix(i))
			}
		}
	}
	for i, r := range rows {
		switch mark := r.TestCase.Metadata.Evalgate; {
		case mark.Digest != "":
			ids[i] = cmp.Or(string(mark.ID), ids[i])
		case strings.Contains(vars[i], fileScheme): // a file's name alone must not make a rename
			digests[i] = digest(digests[i], ids[i])
		}
	}
	return digests, ids
}

// shortVars ends long variables with a hash, whether or not another test's begin alike.
func shortVars(vars string) string {
	if utf8.RuneCountInString(vars) <= maxIDVars {
		return vars
	}
	return fmt.Sprintf("%.*s %s", maxIDVars, vars, shortHash(vars))
}

func shortHash(content ...any) string {
	return "#" + strings.TrimPrefix(digest(content...), "sha256:")[:8]
}

// promptfoo makes the path of a file:// variable absolute, which would show as
// drift between two checkouts. filePath matches a path up to the file's name.
const fileScheme = "file://"

var filePath = regexp.MustCompile(fileScheme + `[^"]*/`)

// commonFolder returns the file:// prefix that all the rows' files share.
func commonFolder(rows []promptfooRow) (folder string) {
	for _, r := range rows {
		for _, path := range filePath.FindAllString(r.TestCase.varsText(), -1) {
			for folder = cmp.Or(folder, path); !strings.HasPrefix(path, folder); {
				folder = folder[:strings.LastIndex(folder[:len(folder)-1], "/")+1]
			}
		}
	}
	return cmp.Or(folder, fileScheme)
}

func (t *promptfooTest) varsText() string {
	var vars []string
	for _, name := range slices.Sorted(maps.Keys(t.Vars)) {
		value, _ := rawjson.Marshal(t.Vars[name]) // it was decoded from JSON
		vars = append(vars, name+"="+string(value))
	}
	return strings.ReplaceAll(strings.TrimSpace(strings.Join(vars, " ")), "\n", " ")
}
