package importer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A column is a field of a CSV or JSON Lines row.
type column int

const (
	otherColumn column = iota
	taskColumn
	passedColumn
	scoreColumn
	passesColumn
	trialsColumn
	trialColumn
	errorColumn
	systemColumn
	agentColumn
	modelColumn
	costColumn
	latencyColumn
	digestColumn
	detailColumn
	columnCount
)

var columnNames = map[string]column{
	"task": taskColumn, "taskid": taskColumn, "taskname": taskColumn,
	"passed": passedColumn, "pass": passedColumn, "score": scoreColumn,
	"passes": passesColumn, "trials": trialsColumn, "trial": trialColumn, "error": errorColumn,
	"system": systemColumn, "agent": agentColumn, "model": modelColumn,
	"cost": costColumn, "costunits": costColumn, "costusd": costColumn,
	"latencyms": latencyColumn, "digest": digestColumn, "detail": detailColumn,
}

var wordBreaks = strings.NewReplacer(" ", "", "\u00a0", "", "_", "", "-", "")

func columnOf(name string) column {
	return columnNames[wordBreaks.Replace(strings.ToLower(strings.TrimSpace(name)))]
}

const wantedColumns = "task and passed, or task, passes and trials"

// A row holds one line's cells, and which columns the line has.
type row struct {
	cells [columnCount]string
	has   [columnCount]bool
}

// set fills a cell. Two that mean the same could disagree, so that is refused.
func (r *row) set(c column, name, value string) error {
	if c != otherColumn && r.has[c] {
		return fmt.Errorf("%q means the same as another column; remove one of them", name)
	}
	r.has[c], r.cells[c] = true, strings.TrimSpace(strings.ReplaceAll(value, "\u00a0", " "))
	return nil
}

func (r *row) counted() bool { return r.has[passesColumn] && r.has[trialsColumn] }

func (r *row) usable() bool {
	return r.has[taskColumn] && (r.counted() || r.has[passedColumn] || r.has[scoreColumn] || r.has[errorColumn])
}

// A table gathers the rows of one file.
type table struct {
	*batch
	rows []tableRow
}

type tableRow struct {
	trial
	line   int
	number int // from the trial column; -1 without one
}

func (t *table) addRow(line int, r *row) error {
	if len(t.rows) >= maxTrials {
		return errTooManyTrials
	}
	parsed, err := r.parse(t.PassScore != nil)
	if err != nil {
		return fmt.Errorf("line %d: %w", line, err)
	}
	parsed.line = line
	t.rows = append(t.rows, parsed)
	return nil
}

func (r *row) parse(byScore bool) (t tableRow, err error) {
	cell := &r.cells
	t.task, t.digest, t.number = cell[taskColumn], cell[digestColumn], -1
	t.system = cmp.Or(cell[systemColumn], strings.Trim(cell[agentColumn]+"/"+cell[modelColumn], "/"))
	if t.task == "" {
		return t, errors.New("the task is empty; name it in every row")
	}
	if r.counted() {
		t.tally, err = parseTally(cell[passesColumn], cell[trialsColumn])
		return t, err
	}
	if r.has[trialsColumn] {
		return t, errors.New("there is a trials column but no passes; name the count passes, or a trial's number trial")
	}
	if cell[trialColumn] != "" {
		if t.number, err = parseCount("trial", cell[trialColumn]); err != nil {
			return t, err
		}
	}
	latency, err := parseAmount("latency_ms", cell[latencyColumn])
	if latency != nil {
		t.sample.LatencyMS = *latency
	}
	if err == nil {
		t.sample.Cost, err = parseAmount("cost", cell[costColumn])
	}
	return t, cmp.Or(err, r.parseOutcome(&t.trial, byScore))
}

func (r *row) parseOutcome(t *trial, byScore bool) error {
	t.sample.Detail = r.cells[detailColumn]
	name, value := "passed", r.cells[passedColumn]
	if r.has[scoreColumn] && (byScore || !r.has[passedColumn]) {
		name, value = "score", r.cells[scoreColumn]
	}
	problem := r.cells[errorColumn]
	if flag, ok := parseScore(problem); ok && flag == 0 || slices.Contains([]string{"none", "null", "n/a", "na", "-"}, strings.ToLower(problem)) {
		problem = ""
	}
	switch score, ok := parseScore(value); {
	case problem != "":
		t.fail(problem)
	case value == "" || strings.EqualFold(value, "error"):
		t.fail("the row has no result")
	case !ok:
		return fmt.Errorf("%s is %.40q; write true or false, yes or no, 1 or 0, error, or a score such as 0.5", name, value)
	case isWord(value): // no cut-off applies to it
		t.sample.Passed = score == 1
	default:
		t.score = &score
	}
	switch {
	case t.sample.Error:
	case r.has[scoreColumn]:
		t.sample.Score = parseNumericScore(r.cells[scoreColumn])
	case byScore:
		t.sample.Score = t.score
	}
	return nil
}

// parseNumericScore returns nil for all but a number.
func parseNumericScore(s string) *float64 {
	score, ok := parseScore(s)
	if !ok || isWord(s) {
		return nil
	}
	return &score
}

var outcomeWords = map[string]float64{
	"true": 1, "t": 1, "yes": 1, "y": 1, "pass": 1, "passed": 1,
	"false": 0, "f": 0, "no": 0, "n": 0, "fail": 0, "failed": 0,
}

func isWord(s string) bool {
	_, ok := outcomeWords[strings.ToLower(s)]
	return ok
}

// parseScore reads a finite number, or a word for 1 or 0.
func parseScore(s string) (float64, bool) {
	if score, ok := outcomeWords[strings.ToLower(s)]; ok {
		return score, true
	}
	score, err := strconv.ParseFloat(s, 64)
	return score, err == nil && !math.IsNaN(score) && !math.IsInf(score, 0)
}

// parseAmount returns nil for an empty cell.
func parseAmount(name, s string) (*float64, error) {
	if s == "" {
		return nil, nil
	}
	amount, err := strconv.ParseFloat(s, 64)
	if err != nil || amount != 0 && !plausible(amount) {
		return nil, fmt.Errorf("%s is %.40q; write a plain number with a decimal point, such as 1234.5", name, s)
	}
	return &amount, nil
}

// wholeNumber allows 5.0, but not 5.000, which may be five thousand.
var wholeNumber = regexp.MustCompile(`^(\d{1,9})([.,]00?)?$`)

func parseCount(name, s string) (int, error) {
	if n, err := strconv.ParseFloat(s, 64); err == nil && strings.ContainsAny(s, "eE") {
		s = strconv.FormatFloat(n, 'f', -1, 64)
	}
	match := wholeNumber.FindStringSubmatch(s)
	if match == nil {
		return 0, fmt.Errorf("%s is %.40q; write a whole number of up to 9 digits, with no separators", name, s)
	}
	return strconv.Atoi(match[1])
}

func parseTally(passesCell, trialsCell string) (*tally, error) {
	passes, err := parseCount("passes", passesCell)
	if err != nil {
		return nil, err
	}
	trials, err := parseCount("trials", trialsCell)
	if err == nil && (trials == 0 || passes > trials) {
		err = fmt.Errorf("%d passes in %d trials; there must be a trial, and no more passes than trials", passes, trials)
	}
	return &tally{passes, trials}, err
}

// finish adds the rows in trial order. Where trials are numbered within their
// task, from 0 or 1, a number that a task skips is a missing trial.
func (t *table) finish() error {
	if len(t.rows) == 0 {
		return errors.New("it has no rows of results")
	}
	if last := t.rows[len(t.rows)-1]; slices.Contains([]string{"total", "totals", "grand total"}, strings.ToLower(strings.TrimSuffix(last.task, ":"))) {
		return fmt.Errorf("line %d: %q looks like a row of totals; remove it or, if it is a task, move it up", last.line, last.task)
	}
	slices.SortStableFunc(t.rows, func(x, y tableRow) int { return cmp.Compare(x.number, y.number) })
	sizes, most := map[[2]string]int{}, 0
	for _, r := range t.rows {
		sizes[[2]string{r.system, r.task}]++
		most = max(most, sizes[[2]string{r.system, r.task}])
	}
	first := t.rows[0].number
	withinTask := first >= 0 && first <= 1 && t.rows[len(t.rows)-1].number < first+most
	previous := map[[2]string]*tableRow{}
	for i := range t.rows {
		r, expected := &t.rows[i], first
		key := [2]string{r.system, r.task}
		if p := previous[key]; p != nil {
			if p.number == r.number && (r.number >= 0 || r.tally != nil) {
				return fmt.Errorf("line %d repeats line %d for task %q; remove one, or tell them apart with a system column", r.line, p.line, r.task)
			}
			expected = p.number + 1
		}
		if previous[key] = r; !withinTask {
			expected = r.number
		}
		if err := cmp.Or(t.addMissing(r.trial, r.number-expected), t.add(r.trial)); err != nil {
			return err
		}
	}
	return nil
}
