package rawjson

import (
	"testing"

	"pgregory.net/rapid"
)

func TestQuoteIsMarshal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := string(rapid.SliceOfN(rapid.Byte(), 0, 4).Draw(t, "s"))
		if want, _ := Marshal(s); string(Quote(s)) != string(want) {
			t.Errorf("Quote(%q) = %s; want %s", s, Quote(s), want)
		}
	})
}

func TestNothingIsEscapedForHTML(t *testing.T) {
	got := Object([][]byte{Member("<é>", Array([][]byte{Quote("a&b"), Quote("\n")}))})
	if want := `{"<é>":["a&b","\n"]}`; string(got) != want {
		t.Errorf("got %s; want %s", got, want)
	}
}
