package verify

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"evalgate/internal/prose"
	"evalgate/schema"
)

func init() { register[answer]("answer") }

type answer struct {
	Equals        phrases  `json:"equals"`
	Contains      phrases  `json:"contains"`
	Lacks         phrases  `json:"lacks"`
	Matches       *pattern `json:"matches"`
	Number        *figure  `json:"number"`
	Tolerance     *figure  `json:"tolerance"`
	CaseSensitive bool     `json:"case_sensitive"`
}

// A scalar is a text, or a number or a truth value as it was written.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// phrases is a list, for which one scalar may stand.
type phrases []string

func (t *phrases) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var items []scalar
	err := json.Unmarshal(data, &items)
	for _, item := range items {
		*t = append(*t, string(item))
	}
	return err
}

// A figure is a number, which may have been written as text.
type figure struct {
	written scalar
	value   *big.Rat // nil if it is no number
}

func (f *figure) UnmarshalJSON(data []byte) error {
	err := f.written.UnmarshalJSON(data)
	f.value = prose.ParseNumber(string(f.written))
	return err
}

func (v *answer) prepare(*schema.Task) error {
	isBlank := func(s string) bool { return prose.Normal(s) == "" }
	all := slices.Concat(v.Equals, v.Contains, v.Lacks)
	switch {
	case len(all) == 0 && v.Matches == nil && v.Number == nil:
		return errors.New("there is nothing to check; add equals, contains, lacks, matches or number")
	case slices.ContainsFunc(all, isBlank):
		return errors.New("equals, contains and lacks take no blank text; fill it in")
	case v.Number != nil && v.Number.value == nil:
		return fmt.Errorf("number: %q is not a number; write one such as 42, -0.5 or 1,234.50", v.Number.written)
	case v.Tolerance == nil:
		return nil
	case v.Number == nil:
		return errors.New("tolerance needs number; add that, or remove it")
	case v.Tolerance.value == nil || v.Tolerance.value.Sign() < 0:
		return fmt.Errorf(`tolerance: %q is not a number of 0 or more; write one such as 0.01 or "1%%"`, v.Tolerance.written)
	}
	return nil
}

func (v *answer) describe(d *Description) {
	d.ReadsAnswer = true
	d.Phrases = slices.Concat(d.Phrases, v.Equals, v.Contains)
	d.Secrets = slices.Concat(d.Secrets, v.Equals, v.Contains, v.Lacks)
	if v.Matches != nil {
		d.Secrets = append(d.Secrets, patternLiterals(v.Matches.source)...)
	}
	if v.Number != nil {
		d.Phrases = append(d.Phrases, string(v.Number.written))
		d.Secrets = append(d.Secrets, string(v.Number.written))
	}
}

// Verify puts the answer last in a rejection and whole, since a cut could leave part of a secret unredacted.
func (v *answer) Verify(_ context.Context, w Workspace) (Result, error) {
	result := v.check(w.Answer)
	given := strings.TrimSpace(w.Answer)
	switch {
	case result.Passed:
	case given == "":
		result = fail(schema.CauseAnswerEmpty, "the answer is empty")
	default:
		result.Message += "\nthe answer was: " + given
	}
	return result, nil
}

func (v *answer) check(given string) Result {
	normal := prose.Fold
	if v.CaseSensitive {
		normal = prose.Normal
	}
	read := normal(given)
	equal := func(want string) bool { return prose.Bare(normal(want)) == prose.Bare(read) }
	if len(v.Equals) > 0 && !slices.ContainsFunc(v.Equals, equal) {
		return fail(schema.CauseAnswerDiffers, "the answer is not %s", quotedChoices(v.Equals))
	}
	for _, want := range v.Contains {
		if !prose.Has(read, normal(want)) {
			return fail(schema.CauseAnswerLacks, "the answer does not contain %q", want)
		}
	}
	for _, banned := range v.Lacks {
		if prose.Has(read, normal(banned)) {
			return fail(schema.CauseAnswerForbidden, "the answer contains %q, which is forbidden", banned)
		}
	}
	if v.Matches != nil && !v.matches(strings.TrimSpace(string(plainLines([]byte(given))))) {
		return fail(schema.CauseAnswerLacks, "nothing in the answer matches %s", v.Matches.source)
	}
	if v.Number != nil {
		return v.checkNumber(given)
	}
	return pass
}

func (v *answer) matches(given string) bool {
	return v.Matches.MatchString(given) || v.Matches.MatchString(norm.NFC.String(given))
}

func quotedChoices(options []string) string {
	quoted := make([]string, len(options))
	for i, option := range options {
		quoted[i] = fmt.Sprintf("%q", option)
	}
	return strings.Join(quoted, " or ")
}

func (v *answer) checkNumber(given string) Result {
	want := string(v.Number.written)
	if v.Tolerance != nil {
		want = fmt.Sprintf("within %s of %s", v.Tolerance.written, want)
	}
	got, found := prose.LastNumber(given)
	switch {
	case !found:
		return fail(schema.CauseAnswerNoNumber, "the answer has no number, and should be %s", want)
	case got.Value == nil:
		return fail(schema.CauseAnswerNoNumber, "the answer's last figures, %s, are not one number", got.Text)
	}
	off := new(big.Rat).Sub(got.Value, v.Number.value)
	if off.Abs(off).Cmp(v.margin()) > 0 {
		return fail(schema.CauseAnswerDiffers, "the answer's last number is %s, not %s", got.Text, want)
	}
	return pass
}

// margin returns how far off the number may be.
func (v *answer) margin() *big.Rat {
	margin := new(big.Rat)
	if v.Tolerance == nil {
		return margin
	}
	if !strings.Contains(string(v.Tolerance.written), "%") {
		return v.Tolerance.value
	}
	margin.Abs(v.Number.value)
	margin.Mul(margin, v.Tolerance.value)
	return margin.Quo(margin, big.NewRat(100, 1))
}
