package text

import (
	"os/exec"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestExamples(t *testing.T) {
	for _, c := range []struct{ name, got, want string }{
		{"any script", Block("é 日本語\tж\r\n"), "é 日本語\tж\n"},
		{"terminal controls", Block("\x1b[2J\r\u009b\u202e\xff"), `\x1b[2J\r\u009b\u202e\xff`},
		{"workflow commands", Block("a::b\n  ::error::x ##[group]"), "a::b\n  \\::error::x ##\\[group]"},
		{"one line", Line("a\n\tb"), `a\n\tb`},
		{"short text", Clip("abcd", 4), "abcd"},
		{"long text", Clip("abcdefgh", 4), "ab\n[... 4 bytes cut ...]\ngh"},
		{"first line", FirstLine("a\nb"), "a"},
		{"indent", Indent("a\nb\n\n", "> "), "> a\n> b\n"},
		{"counts", Count(1, "task") + ", " + Count(0, "task"), "1 task, 0 tasks"},
		{"nearest name", Suggest("TRAILS", []string{"tasks", "trials"}), `; did you mean "trials"?`},
		{"a tie", Suggest("x", []string{"b", "a"}), `; did you mean "a"?`},
		{"no names", Suggest("x", nil), ""},
		{"plain word", ShellWord("HumanEval/0"), "HumanEval/0"},
	} {
		if c.got != c.want {
			t.Errorf("%s: got %q; want %q", c.name, c.got, c.want)
		}
	}
}

func TestDecode(t *testing.T) {
	for _, data := range []string{"aé", "\ufeffaé", "\xff\xfea\x00\xe9\x00", "\xfe\xff\x00a\x00\xe9"} {
		if got, err := Decode([]byte(data)); string(got) != "aé" || err != nil {
			t.Errorf("Decode(%q) = %q, %v; want aé", data, got, err)
		}
	}
}

var awkward = rapid.Custom(func(t *rapid.T) string {
	pieces := rapid.SampledFrom([]string{"::", ":", "#", "##[", "[", "\n", "\r", " ", "\x1b", "\xff", "'", `"`, `\`, "$x", "*", "~", "日"})
	return strings.Join(rapid.SliceOf(rapid.OneOf(pieces, rapid.String())).Draw(t, "pieces"), "")
})

func TestBlockIsInert(t *testing.T) {
	control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
	for seed := range 500 {
		s := awkward.Example(seed)
		for line := range strings.Lines(Block(s)) {
			if !utf8.ValidString(line) || strings.ContainsFunc(line, control) || strings.Contains(line, "##[") || strings.HasPrefix(strings.TrimSpace(line), "::") {
				t.Errorf("Block(%q) has the line %q", s, line)
			}
		}
	}
}

func TestClipKeepsCharactersWhole(t *testing.T) {
	const s = "aé日本語😀z"
	for limit := range len(s) {
		if got := Clip(s, limit); !utf8.ValidString(got) || !strings.Contains(got, "bytes cut") {
			t.Errorf("Clip(%q, %d) = %q; want valid text with a mark", s, limit, got)
		}
	}
}

func TestShellWordSurvivesAShell(t *testing.T) {
	script, want := `printf '<%s>'`, ""
	for seed := range 200 {
		word := strings.ReplaceAll(awkward.Example(seed), "\x00", "")
		script, want = script+" "+ShellWord(word), want+"<"+word+">"
	}
	if got, err := exec.Command("/bin/sh", "-c", script).Output(); string(got) != want || err != nil {
		t.Errorf("sh printed %q, %v; want %q", got, err, want)
	}
}
