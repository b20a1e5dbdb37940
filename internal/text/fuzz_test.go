package text

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func FuzzTextStaysInert(f *testing.F) {
	for _, s := range []string{"a\r\n ::error::x", "###[[", "\u00a0:::", "\x1b[2J\xff\u202e", "日本\t語"} {
		f.Add(s, uint8(3))
	}
	f.Fuzz(func(t *testing.T, s string, limit uint8) {
		control := func(r rune) bool { return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
		for _, shown := range []string{Block(s), Line(s), Block(Clip(s, int(limit)))} {
			for line := range strings.Lines(shown) {
				if !utf8.ValidString(line) || strings.ContainsFunc(line, control) || strings.Contains(line, "##[") || strings.HasPrefix(strings.TrimSpace(line), "::") {
					t.Errorf("%q is shown with the line %q", s, line)
				}
			}
		}
		if strings.ContainsAny(Line(s), "\n\t") {
			t.Errorf("Line(%q) = %q; want one line", s, Line(s))
		}
		clipped := Clip(s, int(limit))
		if len(clipped) > int(limit)+len(CutMark(int64(len(s)))) || utf8.ValidString(s) && !utf8.ValidString(clipped) {
			t.Errorf("Clip(%q, %d) = %q", s, limit, clipped)
		}
		if got, err := Decode([]byte("\ufeff" + s)); utf8.ValidString(s) && (err != nil || string(got) != s) {
			t.Errorf("Decode of %q after a mark = %q, %v", s, got, err)
		}
	})
}
