package redact

import (
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Programs differ in which characters they escape, and how. So the text is
// unescaped and searched again, and the secrets need no form for each program.

// maxEscapeDepth allows for a URL, in JSON, in a transcript's JSON.
const maxEscapeDepth = 3

// maxEntityBytes is the length of "&#x10ffff;".
const maxEntityBytes = 10

var startsEscape = [256]bool{'%': true, '\\': true, '&': true, '\n': true, '\r': true}

var backslashed = map[byte]string{
	'"': `"`, '\'': "'", '\\': `\`, '/': "/", 'b': "\b", 'f': "\f", 'n': "\n", 'r': "\r", 't': "\t",
}

// unescape undoes one layer of URL, JSON and HTML escapes, and joins lines, as base64 is often wrapped.
func unescape(s string) string {
	var out strings.Builder
	done := 0
	for i := 0; i < len(s); i++ {
		if !startsEscape[s[i]] {
			continue
		}
		plain, size := decode(s[i:])
		if size == len(plain) {
			continue
		}
		out.Grow(len(s) - done)
		out.WriteString(s[done:i])
		out.WriteString(plain)
		done = i + size
		i = done - 1
	}
	if done == 0 {
		return s
	}
	out.WriteString(s[done:])
	return out.String()
}

// locate turns spans of unescape(s) into spans of s.
func locate(spans []span, s string) []span {
	at, plainAt := 0, 0
	for i, found := range spans {
		spans[i].start = at
		for plainAt < found.end {
			plain, size := decode(s[at:])
			if plainAt <= found.start {
				spans[i].start = at
			}
			at += size
			plainAt += len(plain)
		}
		spans[i].end = at
	}
	return spans
}

// decode returns what the first size bytes of s stand for. An escape is longer than that.
func decode(s string) (plain string, size int) {
	switch s[0] {
	case '\n', '\r':
		return "", 1
	case '%':
		if b, ok := hexAfter(s, "%", 2); ok {
			return string([]byte{byte(b)}), 3
		}
	case '\\':
		return decodeBackslash(s)
	case '&':
		entity := s[:strings.IndexByte(s[:min(len(s), maxEntityBytes)], ';')+1]
		if plain := html.UnescapeString(entity); len(plain) < len(entity) {
			return plain, len(entity)
		}
	}
	return s[:1], 1
}

func decodeBackslash(s string) (plain string, size int) {
	if first, ok := hexAfter(s, `\u`, 4); ok {
		second, _ := hexAfter(s[6:], `\u`, 4)
		if pair := utf16.DecodeRune(first, second); pair != unicode.ReplacementChar {
			return string(pair), 12
		}
		return string(first), 6
	}
	if b, ok := hexAfter(s, `\x`, 2); ok {
		return string([]byte{byte(b)}), 4
	}
	if len(s) > 1 && backslashed[s[1]] != "" {
		return backslashed[s[1]], 2
	}
	return s[:1], 1
}

// hexAfter reads a number of so many digits, if s begins with prefix and has one there.
func hexAfter(s, prefix string, digits int) (rune, bool) {
	rest, ok := strings.CutPrefix(s, prefix)
	if !ok || len(rest) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(rest[:digits], 16, 16)
	return rune(n), err == nil
}
