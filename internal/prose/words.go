// Package prose reads words and numbers in an answer as a person would. What
// makes an answer right is left to the verifiers.
package prose

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"
)

var typography = strings.NewReplacer(
	"‘", "'", "’", "'", "“", `"`, "”", `"`, "\u2010", "-", "\u2011", "-", "\u2013", "-", "\u2212", "-",
	"\u00ad", "", "\u200b", "", "\u2060", "", "\ufeff", "",
)

// plain gives one spelling to characters that read alike. It stops short of NFKC, by which 10² is 102.
func plain(s string) string { return norm.NFC.String(typography.Replace(width.Fold.String(s))) }

// Normal returns s with one spelling for characters that read alike, and single spaces between its words.
func Normal(s string) string { return strings.Join(strings.Fields(plain(s)), " ") }

// Fold is Normal without case.
func Fold(s string) string { return norm.NFC.String(cases.Fold().String(Normal(s))) }

// Bare takes off the emphasis, the quotes and the full stop around a normal text.
func Bare(s string) string {
	for {
		inner := strings.TrimSpace(s)
		for _, stop := range []string{".", "!", "。"} {
			inner = strings.TrimSuffix(inner, stop)
		}
		if len(inner) > 2 && inner[0] == inner[len(inner)-1] && strings.ContainsAny(inner[:1], "*_`\"'") {
			inner = inner[1 : len(inner)-1]
		}
		if inner == s || inner == "" {
			return s
		}
		s = inner
	}
}

// Index returns where phrase first stands in s, other than inside a longer word or number, or -1.
func Index(s, phrase string) int {
	for from := 0; phrase != ""; {
		found := strings.Index(s[from:], phrase)
		if found < 0 {
			break
		}
		at := from + found
		if !runsInto(s[:at], phrase) && !runsOn(phrase, s[at+len(phrase):]) {
			return at
		}
		from = at + 1
	}
	return -1
}

// Has reports whether Index finds phrase in s.
func Has(s, phrase string) bool { return Index(s, phrase) >= 0 }

// runsInto reports whether the word or number that phrase begins with began in before.
func runsInto(before, phrase string) bool {
	edge, _ := utf8.DecodeRuneInString(phrase)
	next, size := utf8.DecodeLastRuneInString(before)
	beyond, _ := utf8.DecodeLastRuneInString(before[:len(before)-size])
	signed := unicode.IsDigit(edge) && next == '-' && !inWord(beyond) && beyond != '-'
	return signed || joins(edge, next, beyond)
}

// runsOn reports whether the word or number that phrase ends with goes on in after.
func runsOn(phrase, after string) bool {
	edge, _ := utf8.DecodeLastRuneInString(phrase)
	next, size := utf8.DecodeRuneInString(after)
	beyond, _ := utf8.DecodeRuneInString(after[size:])
	suffixed := unicode.IsLetter(edge) && (next == '+' && beyond == '+' || next == '#' && !inWord(beyond)) // C++, C#
	return suffixed || joins(edge, next, beyond)
}

// joins reports whether a word goes on past its edge, given the next two characters outward.
func joins(edge, next, beyond rune) bool {
	switch {
	case !inWord(edge):
		return false
	case next == '_':
		return inWord(beyond)
	case next == '.' || next == ',':
		return unicode.IsDigit(edge) && unicode.IsDigit(beyond)
	}
	return inWord(next)
}

// unspaced are the scripts in which a word's end is not marked by a space.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

func inWord(r rune) bool {
	if unicode.Is(unicode.Variation_Selector, r) || r == 'ー' {
		return false
	}
	return unicode.In(r, unicode.L, unicode.M, unicode.Nd) && !unicode.In(r, unspaced...)
}
