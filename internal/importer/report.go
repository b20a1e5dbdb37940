package importer

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"evalgate/internal/text"
	"evalgate/schema"
)

const (
	// imported stands for what no source tells: the sandbox, the platform, and a candidate's name.
	imported = "imported"

	maxDetail = 300

	// maxAmount keeps sums of costs and latencies finite.
	maxAmount = 1e15
)

// report counts the trials of one system.
func (b *batch) report() (*schema.Report, error) {
	if len(b.trials) == 0 {
		return nil, errors.New("there are no results to import")
	}
	systems := map[string]bool{}
	for _, t := range b.trials {
		systems[t.system] = true
	}
	system, err := pick("system", b.System, systems)
	if err != nil {
		return nil, err
	}
	tasks, err := b.group(system)
	if err != nil {
		return nil, err
	}
	b.scaleScores(tasks)
	r := &schema.Report{Suite: b.Format, Metadata: b.metadata(system), Tasks: make([]schema.TaskResult, len(tasks))}
	var short []string
	for i, trials := range tasks {
		result := &r.Tasks[i]
		if *result, err = b.count(trials); err != nil {
			return nil, fmt.Errorf("task %q: %w", trials[0].task, err)
		}
		if len(result.Samples)+len(result.Errored) < result.Planned {
			short = append(short, result.TaskID)
		}
	}
	if r.Incomplete = b.incomplete[system]; r.Incomplete == "" && short != nil {
		r.Incomplete = "planned trials are missing for " + text.Some(short)
	}
	if slices.ContainsFunc(r.Tasks, func(t schema.TaskResult) bool { return t.Planned != r.Tasks[0].Planned }) {
		b.noticef("the tasks differ in their number of trials; if each was to have the same, state it with --trials")
	}
	r.Summarize(b.K)
	b.noticeFewerThanK(r)
	return r, nil
}

func (b *batch) noticeFewerThanK(r *schema.Report) {
	var few []string
	for _, t := range r.Tasks {
		if t.K < b.K {
			few = append(few, t.TaskID)
		}
	}
	if few != nil {
		b.noticef("pass@%d needs %[1]d judged trials; k is the number that there are for %s", b.K, text.Some(few))
	}
}

// lineBreaks escapes whatever a reader of lines may split at.
var lineBreaks = strings.NewReplacer(
	"\r\n", `\n`, "\n", `\n`, "\r", `\r`, "\v", `\v`, "\f", `\f`, "\x1c", `\x1c`, "\x1d", `\x1d`, "\x1e", `\x1e`,
	"\u0085", `\u0085`, "\u2028", `\u2028`, "\u2029", `\u2029`,
)

// taskID makes a source's name for a task into one line of valid text.
func taskID(name string) string {
	return lineBreaks.Replace(norm.NFC.String(strings.ToValidUTF8(strings.TrimSpace(name), "\ufffd")))
}

// group returns the system's trials by task, within the limits.
func (b *batch) group(system string) (tasks [][]*trial, err error) {
	index, total := map[string]int{}, 0
	for i := range b.trials {
		t := &b.trials[i]
		if t.system != system {
			continue
		}
		if t.task = taskID(t.task); t.task == "" {
			return nil, errors.New("a result names no task")
		}
		at, known := index[t.task]
		if !known {
			at, index[t.task], tasks = len(tasks), len(tasks), append(tasks, nil)
		}
		tasks[at] = append(tasks[at], t)
		if total += min(t.size(), maxTaskTrials+1); total > maxTrials {
			return nil, errTooManyTrials
		}
	}
	if len(tasks) > schema.MaxTasks {
		return nil, fmt.Errorf("there are %d tasks, more than the limit of %d; import them in parts", len(tasks), schema.MaxTasks)
	}
	return tasks, nil
}

// size returns how many trials t stands for.
func (t *trial) size() int {
	if t.tally != nil {
		return t.tally.trials
	}
	return 1
}

// count numbers one task's attempts from 0, and files them.
func (b *batch) count(trials []*trial) (schema.TaskResult, error) {
	result := schema.TaskResult{TaskID: trials[0].task}
	var attempts []schema.Sample
	for _, t := range trials {
		if t.size() > maxTaskTrials-result.Planned {
			return result, fmt.Errorf("it has more trials than the limit of %d; import fewer", maxTaskTrials)
		}
		result.Planned += t.size()
		if result.Digest = cmp.Or(result.Digest, t.digest); t.digest != "" && t.digest != result.Digest {
			return result, errors.New("its content differs between trials; import the results of one version of it")
		}
		if t.missing {
			continue
		}
		s, err := b.judge(t)
		if err != nil {
			return result, err
		}
		for i := range t.size() {
			if t.tally != nil { // the order is unknown, so the passes are spread evenly
				s.Passed = (i+1)*t.tally.passes/t.tally.trials > i*t.tally.passes/t.tally.trials
			}
			s.Index = len(attempts)
			attempts = append(attempts, s)
		}
	}
	result.Planned = cmp.Or(b.Trials, result.Planned)
	result.Record(attempts, result.Planned)
	return result, nil
}

// judge applies the cut-off, and drops measures that cannot be true.
func (b *batch) judge(t *trial) (schema.Sample, error) {
	s := t.sample
	if t.score != nil {
		switch score := *t.score; {
		case b.PassScore != nil:
			s.Passed = score >= *b.PassScore
		case score == 0 || score == 1:
			s.Passed = score == 1
		default:
			return s, fmt.Errorf("its score of %v is neither 0 nor 1; give the lowest score that passes with --pass-score", score)
		}
		s.Detail = cmp.Or(s.Detail, fmt.Sprintf("scored %v", *t.score))
	}
	if s.Detail = text.Clip(s.Detail, cmp.Or(b.MaxDetail, maxDetail)); s.Passed {
		s.Detail, s.TimedOut = "", false
	}
	if !plausible(s.LatencyMS) {
		s.LatencyMS = 0
	}
	s.Cost, s.InputTokens, s.OutputTokens = ifPlausible(s.Cost), ifPlausible(s.InputTokens), ifPlausible(s.OutputTokens)
	return s, nil
}

func plausible(amount float64) bool { return amount > 0 && amount < maxAmount }

func ifPlausible[T int64 | float64](amount *T) *T {
	switch {
	case amount == nil || plausible(float64(*amount)):
		return amount
	case *amount == 0:
		return new(T) // never the negative zero
	}
	return nil
}

func (b *batch) metadata(system string) schema.Metadata {
	meta := map[string]json.RawMessage{}
	for name, value := range map[string]any{"imported_from": b.Format, "system": system, "scorer": b.Scorer, "prompt": b.Prompt} {
		if value != "" {
			meta[name], _ = json.Marshal(value) // a string
		}
	}
	if b.PassScore != nil {
		meta["pass_score"], _ = json.Marshal(*b.PassScore) // a finite number
	}
	if b.MaxScore != 0 {
		meta["max_score"], _ = json.Marshal(b.MaxScore) // a finite number
	}
	started, ok := parseTime(b.startedAt)
	if !ok {
		started = time.Now()
	}
	return schema.Metadata{
		Candidate: schema.CandidateInfo{Name: cmp.Or(b.Candidate, imported), Meta: meta},
		Sandbox:   imported, Platform: imported, EvalgateVersion: b.Version, StartedAt: started.UTC().Format(time.RFC3339),
	}
}

// parseTime reads RFC 3339. A time with no zone, as Python writes it, is taken as UTC.
func parseTime(s string) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, s)
	if err != nil {
		t, err = time.Parse(time.RFC3339, s+"Z")
	}
	return t, err == nil
}

// digest hashes values that were decoded from JSON, whatever their key order and spacing were.
func digest(content ...any) string {
	data, _ := json.Marshal(content)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data))
}

// IsImported reports whether Import made r.
func IsImported(r *schema.Report) bool { return r.Metadata.Sandbox == imported }

// Align returns current with what its source could not tell filled in from
// old: the tasks that an unfinished run never reached, and the digests of tasks
// with no judged trial. They then count as too little evidence, not as drift.
func Align(old, current *schema.Report) *schema.Report {
	if !IsImported(current) {
		return current
	}
	aligned := *current
	aligned.Tasks = slices.Clone(current.Tasks)
	var unreached []schema.TaskResult
	for _, was := range old.Tasks {
		switch is := aligned.Task(was.TaskID); {
		case is == nil && current.Incomplete != "":
			unreached = append(unreached, schema.TaskResult{TaskID: was.TaskID, Digest: was.Digest, Planned: was.Planned, Samples: []schema.Sample{}})
		case is != nil && is.Digest == "" && len(is.Samples) == 0:
			is.Digest = was.Digest
		}
	}
	if unreached != nil {
		aligned.Tasks = append(aligned.Tasks, unreached...)
		aligned.Summarize(0)
	}
	return &aligned
}
