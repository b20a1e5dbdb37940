package harness

import (
	"maps"
	"os"
	"slices"

	"evalgate/internal/redact"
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

// A redactor hides secrets in what is kept.
type redactor struct{ secrets *redact.Redactor }

// newRedactor hides the variables that the suite's candidates and judges are given, and any further secrets.
func newRedactor(suite *schema.Suite, further ...redact.Secret) redactor {
	names := map[string]bool{}
	for _, c := range suite.Candidates {
		for _, name := range slices.Concat(c.Secrets(), c.Prepare.Secrets()) {
			names[name] = true
		}
	}
	for _, task := range suite.Tasks {
		for _, name := range task.Prepare.Secrets() {
			names[name] = true
		}
		for _, v := range task.Verifiers {
			for _, name := range slices.Concat(v.Secrets(), v.JudgeSecrets()) {
				names[name] = true
			}
		}
	}
	secrets := secretsNamed(slices.Sorted(maps.Keys(names)))
	return redactor{redact.New(append(secrets, further...)...)}
}

func secretsNamed(names []string) (secrets []redact.Secret) {
	for _, name := range names {
		secrets = append(secrets, redact.Secret{Name: name, Value: os.Getenv(name)})
	}
	return secrets
}

func (r redactor) redact(s string) string { return r.secrets.Redact(s) }

// keep redacts s and then cuts it to about limit bytes.
func (r redactor) keep(s string, limit int) string { return text.Clip(r.redact(s), limit) }

// A capture keeps the head and the tail of any amount of output.
type capture struct {
	redactor
	half       int // what is held of each end: half the limit, and a margin
	head, tail []byte
	total      int64
}

func (r redactor) newCapture(limit int) *capture {
	return &capture{redactor: r, half: limit/2 + redact.Margin}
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
	held, kept := string(c.head)+string(c.tail), c.half-redact.Margin
	if len(held) <= 2*kept {
		return held
	}
	from, to := c.secrets.Widen(held, kept, len(held)-kept)
	head, tail := held[:from], held[to:]
	return head + text.CutMark(c.total-int64(len(head)+len(tail))) + tail
}
