// Package redact hides secrets in text: as they are, in their usual encodings,
// and in long fragments. Its callers decide what is a secret.
package redact

import (
	"cmp"
	"slices"
	"strings"
)

const (
	// minBytes is the shortest value that is hidden. Hiding every "1" would
	// make logs unreadable and protect nothing.
	minBytes = 4

	// fragmentBytes is the shortest piece of a longer secret that is hidden.
	fragmentBytes = 12

	// Margin is how many bytes Widen needs to see past a cut.
	Margin = 4 << 10

	filterBits = 18
)

// A Secret is a value to hide, and the name to show for it, if any.
type Secret struct{ Name, Value string }

// A Redactor hides a fixed set of secrets, and may be shared between goroutines.
// Its time is linear in the text, however many the secrets are.
type Redactor struct {
	needles map[string][]needle          // by their first minBytes
	filter  [1 << filterBits / 64]uint64 // a bit for each of those, which spares most look-ups
}

// A needle is a text to look for, and the mark to put in its place.
type needle struct{ text, mark string }

// A span is a run of bytes to hide.
type span struct {
	start, end int
	mark       string
}

// New returns a redactor of secrets. Of two with one value, the first gives the name.
func New(secrets ...Secret) *Redactor {
	r := &Redactor{needles: map[string][]needle{}}
	seen := map[string]bool{}
	for _, secret := range secrets {
		mark := "[" + strings.TrimSpace("redacted "+secret.Name) + "]"
		texts := needlesOf(secret.Value)
		if len(texts) == 0 {
			continue
		}
		// A mark stands for itself, so that text can be redacted twice.
		for _, text := range append(texts, mark) {
			if !seen[text] {
				seen[text] = true
				r.add(needle{text, mark})
			}
		}
	}
	return r
}

func (r *Redactor) add(n needle) {
	head := n.text[:minBytes]
	r.needles[head] = append(r.needles[head], n)
	word, bit := slot(head)
	r.filter[word] |= bit
}

// slot returns the place in the filter for the first bytes of s.
func slot(s string) (word uint32, bit uint64) {
	head := uint32(s[3])<<24 | uint32(s[2])<<16 | uint32(s[1])<<8 | uint32(s[0])
	hash := head * 0x9e3779b1 >> (32 - filterBits)
	return hash / 64, 1 << (hash % 64)
}

// Redact returns s with "[redacted NAME]" in place of each secret.
func (r *Redactor) Redact(s string) string {
	spans := r.find(s, maxEscapeDepth)
	if len(spans) == 0 {
		return s
	}
	var out strings.Builder
	done := 0
	for _, found := range spans {
		out.WriteString(s[done:found.start])
		out.WriteString(found.mark)
		done = found.end
	}
	out.WriteString(s[done:])
	return out.String()
}

// Widen moves the ends of a cut of s[from:to] outwards until neither splits a
// secret, so that what is left can still be redacted.
func (r *Redactor) Widen(s string, from, to int) (int, int) {
	for _, found := range r.find(s, maxEscapeDepth) {
		if found.start < from && from < found.end {
			from = found.start
		}
		if found.start < to && to < found.end {
			to = found.end
		}
	}
	return from, to
}

// find returns the secrets in s, under up to depth layers of escapes, in order and with no overlap.
func (r *Redactor) find(s string, depth int) []span {
	if len(r.needles) == 0 {
		return nil
	}
	spans := r.findPlain(s)
	if depth == 0 {
		return spans
	}
	plain := unescape(s)
	if len(plain) == len(s) {
		return spans
	}
	spans = append(spans, locate(r.find(plain, depth-1), s)...)
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	var merged []span
	for _, next := range spans {
		merged = extend(merged, next)
	}
	return merged
}

func (r *Redactor) findPlain(s string) (spans []span) {
	for i := 0; i+minBytes <= len(s); i++ {
		word, bit := slot(s[i:])
		if r.filter[word]&bit == 0 {
			continue
		}
		var longest needle
		for _, n := range r.needles[s[i:i+minBytes]] {
			if len(n.text) > len(longest.text) && strings.HasPrefix(s[i:], n.text) {
				longest = n
			}
		}
		if longest.text != "" {
			spans = extend(spans, span{i, i + len(longest.text), longest.mark})
		}
	}
	return spans
}

// extend adds a span that starts no earlier than the last, and joins the two if they overlap.
func extend(spans []span, next span) []span {
	last := len(spans) - 1
	if last < 0 || spans[last].end <= next.start {
		return append(spans, next)
	}
	spans[last].end = max(spans[last].end, next.end)
	return spans
}
