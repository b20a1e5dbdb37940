// Package text turns bytes from users and agents into strings that are safe
// to show. It knows nothing of any one output format's markup.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns a file's text as UTF-8, without its byte order mark.
func Decode(data []byte) ([]byte, error) {
	decoded, _, err := transform.Bytes(xunicode.BOMOverride(transform.Nop), data)
	return decoded, err
}

// Block makes s inert on a terminal and in a CI log. Newlines and tabs stay;
// other control characters and invalid bytes become visible escapes, and
// GitHub's two workflow command prefixes are broken up.
func Block(s string) string {
	var b strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(s, "\r\n", "\n")) {
		if strings.HasPrefix(strings.TrimLeftFunc(line, unicode.IsSpace), "::") {
			line = strings.Replace(line, "::", `\::`, 1)
		}
		escape(&b, strings.ReplaceAll(line, "##[", `##\[`))
	}
	return b.String()
}

// Line is Block for text that must stay on one line.
func Line(s string) string {
	return flatten.Replace(Block(s))
}

var flatten = strings.NewReplacer("\n", `\n`, "\t", `\t`)

func escape(b *strings.Builder, s string) {
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(b, `\x%02x`, s[0])
		case r == '\n' || r == '\t':
			b.WriteRune(r)
		case unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp, unicode.Noncharacter_Code_Point):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
		s = s[size:]
	}
}

// Clip keeps the head and tail of s, about limit bytes in all, and marks the cut.
func Clip(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	head, tail := limit/2, len(s)-limit/2
	for head > 0 && !utf8.RuneStart(s[head]) {
		head--
	}
	for tail < len(s) && !utf8.RuneStart(s[tail]) {
		tail++
	}
	return s[:head] + CutMark(int64(tail-head)) + s[tail:]
}

// CutMark stands in for n bytes that were left out.
func CutMark(n int64) string {
	return fmt.Sprintf("\n[... %d bytes cut ...]\n", n)
}

// FirstLine returns s up to its first newline.
func FirstLine(s string) string {
	line, _, _ := strings.Cut(s, "\n")
	return line
}

// Indent puts prefix before each line of s and ends it with a newline.
func Indent(s, prefix string) string {
	return prefix + strings.ReplaceAll(strings.TrimRight(s, "\n"), "\n", "\n"+prefix) + "\n"
}

// Count writes n with its noun: "1 task", "2 tasks".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Suggest returns `; did you mean "x"?` for the valid name nearest to name,
// or "" when there are no valid names.
func Suggest(name string, valid []string) string {
	const compared = 256 // bytes; each comparison takes time in proportion
	name = name[:min(len(name), compared)]
	best, bestDistance := "", 0
	for _, v := range valid {
		d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(v))
		if best == "" || d < bestDistance || d == bestDistance && v < best {
			best, bestDistance = v, d
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// ShellWord quotes s, if it needs it, for a command that a user will paste.
func ShellWord(s string) string {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_./=:@+,", r)
	}
	if s != "" && !strings.ContainsFunc(s, func(r rune) bool { return !plain(r) }) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Some lists the first few items and counts the rest.
func Some(items []string) string { return First(8, items) }

// First lists so many items at most, and counts the rest.
func First(most int, items []string) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}
