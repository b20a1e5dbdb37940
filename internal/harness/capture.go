package harness

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"

	"evalgate/internal/text"
	"evalgate/schema"
)

// What is kept of a trial, in bytes.
const (
	maxOutputBytes         = 64 << 10
	maxVerifierOutputBytes = 8 << 20
	maxTranscriptBytes     = 256 << 10
	maxLogBytes            = 64 << 10
	maxDetailBytes         = 2 << 10
)

// minSecretBytes is the shortest value that is redacted. Hiding every "1"
// would make logs unreadable and protect nothing.
const minSecretBytes = 4

// A redactor hides the values of the variables that candidates are given.
type redactor struct {
	replacer *strings.Replacer
	secrets  []string
	longest  int
}

func newRedactor(suite *schema.Suite) redactor {
	var secrets [][2]string
	for _, c := range suite.Candidates {
		for _, name := range c.Secrets() {
			// Lines are hidden one by one too, since a diff puts a mark before each.
			value := os.Getenv(name)
			for _, part := range append(strings.Split(value, "\n"), value, jsonEscaped(value)) {
				if part = strings.TrimSpace(part); len(part) >= minSecretBytes {
					secrets = append(secrets, [2]string{part, "[redacted " + name + "]"})
				}
			}
		}
	}
	slices.SortFunc(secrets, func(a, b [2]string) int { return cmp.Or(len(b[0])-len(a[0]), cmp.Compare(a[1], b[1])) })
	var r redactor
	var pairs []string
	for _, s := range secrets {
		pairs, r.longest = append(pairs, s[:]...), max(r.longest, len(s[0]))
		r.secrets = append(r.secrets, s[0])
	}
	r.replacer = strings.NewReplacer(pairs...)
	return r
}

// jsonEscaped returns s as it stands inside a JSON string, as in a transcript's tool calls.
func jsonEscaped(s string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(strings.TrimSpace(s)) // any string can be
	return quoted.String()[1 : quoted.Len()-2]
}

func (r redactor) redact(s string) string {
	if r.longest == 0 {
		return s
	}
	return r.replacer.Replace(s)
}

// keep redacts s and then cuts it to about limit bytes.
func (r redactor) keep(s string, limit int) string { return text.Clip(r.redact(s), limit) }

// A capture keeps the head and the tail of any amount of output.
type capture struct {
	redactor
	half       int
	head, tail []byte
	total      int64
}

func (r redactor) newCapture(limit int) *capture {
	return &capture{redactor: r, half: limit/2 + r.longest}
}

func (c *capture) Write(p []byte) (int, error) {
	c.total += int64(len(p))
	n := min(len(p), c.half-len(c.head))
	c.head, c.tail = append(c.head, p[:n]...), append(c.tail, p[n:]...)
	if len(c.tail) > 2*c.half {
		c.tail = c.tail[:copy(c.tail, c.tail[len(c.tail)-c.half:])]
	}
	return len(p), nil
}

// String returns the output. A cut leaves no part of a secret behind, so what
// is returned can still be redacted.
func (c *capture) String() string {
	if c.total <= int64(2*c.half) {
		return string(c.head) + string(c.tail)
	}
	head, tail := string(c.head), string(c.tail[len(c.tail)-c.half:])
	end, start := len(head)-c.longest, c.longest
	for c.splits(head, end) {
		end--
	}
	for c.splits(tail, start) {
		start++
	}
	head, tail = head[:end], tail[start:]
	return head + text.CutMark(c.total-int64(len(head)+len(tail))) + tail
}

// splits reports whether a cut of s at an offset would fall inside a secret.
func (r redactor) splits(s string, at int) bool {
	if at == 0 || at == len(s) {
		return false
	}
	return slices.ContainsFunc(r.secrets, func(secret string) bool {
		return strings.Contains(s[max(at-len(secret)+1, 0):min(at+len(secret)-1, len(s))], secret)
	})
}
