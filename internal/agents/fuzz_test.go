package agents

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"evalgate/internal/text"
)

// Any output is read without a panic, and alike wherever the pipe splits it.
func FuzzStream(f *testing.F) {
	for _, c := range streams {
		f.Add(c.stdout, uint(len(c.stdout)/2))
	}
	f.Fuzz(func(t *testing.T, stdout string, cut uint) {
		cut %= uint(len(stdout) + 1)
		for format := range formats {
			read := func(pieces ...string) (Outcome, string) {
				var transcript strings.Builder
				s := NewStream(format, &transcript, text.Clip)
				for _, piece := range pieces {
					_, _ = s.Write([]byte(piece))
				}
				outcome := s.Finish()
				return outcome, transcript.String()
			}
			whole, wholeText := read(stdout)
			split, splitText := read(stdout[:cut], stdout[cut:])
			if diff := cmp.Diff(whole, split) + cmp.Diff(wholeText, splitText); diff != "" {
				t.Errorf("%s, split at %d (-whole +split):\n%s", format, cut, diff)
			}
		}
	})
}
