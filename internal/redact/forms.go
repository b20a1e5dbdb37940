package redact

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	// These take what url.Parse refuses, such as a "#" in a password or a list of hosts.
	origin   = regexp.MustCompile(`^[a-zA-Z][\w+.:-]*://(?:\S*@)?[^/?\s]*`)
	userinfo = regexp.MustCompile(`://([^\s:/@]*)(?::(\S*))?@`)

	// A setting of a query, a connection string, a header or a JSON object.
	setting = regexp.MustCompile(`([\w-]+)"?\s*(?:=|: |:")\s*(?:"([^"]*)"|'([^']*)'|([^\s&;,"]+))`)
	scheme  = regexp.MustCompile(`(?i)\b(?:bearer|basic)\s+(\S+)`)
)

// needlesOf returns every text that gives away value, or a part of it.
func needlesOf(value string) []string {
	value = strings.TrimSpace(value)
	if len(value) < minBytes {
		return nil
	}
	needles := encodings(value)
	parts := credentials(value)
	// Lines are hidden one by one too, since a diff puts a mark before each.
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		needles = append(needles, line)
		// A host or a folder is no secret, and much else begins like it.
		switch rest := origin.ReplaceAllString(line, ""); {
		case isPath(line):
		case rest == line || len(rest) >= fragmentBytes:
			parts = append(parts, rest)
		}
	}
	for _, part := range parts {
		if len(part) < minBytes {
			continue
		}
		for _, form := range encodings(part) {
			needles = append(needles, form)
			needles = append(needles, fragments(form)...)
		}
	}
	return slices.DeleteFunc(needles, func(needle string) bool { return len(needle) < minBytes })
}

// credentials returns the passwords and keys within a value, as written and as decoded.
func credentials(value string) []string {
	var found []string
	for _, match := range userinfo.FindAllStringSubmatch(value, -1) {
		user, password := match[1], match[2]
		if password != "" {
			found = append(found, password)
		} else if len(user) >= fragmentBytes { // a token in the user's place
			found = append(found, user)
		}
	}
	for _, match := range setting.FindAllStringSubmatch(value, -1) {
		if namesSecret(match[1]) {
			found = append(found, match[2]+match[3]+match[4])
		}
	}
	for _, match := range scheme.FindAllStringSubmatch(value, -1) {
		found = append(found, match[1])
	}
	for _, written := range found {
		if decoded, err := url.PathUnescape(written); err == nil && decoded != written {
			found = append(found, decoded)
		}
	}
	return found
}

// encodings returns s in each form that unescape does not undo.
func encodings(s string) []string {
	digits := hex.EncodeToString([]byte(s))
	forms := []string{digits, strings.ToUpper(digits)}
	for _, form := range []string{s, strings.ReplaceAll(s, " ", "+")} {
		// What only looks like an escape in s is undone along with the real ones.
		for range maxEscapeDepth + 1 {
			forms = append(forms, form)
			form = unescape(form)
		}
	}
	for _, alphabet := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		// Within a longer text s starts at any of three offsets, and shares its outer digits with its neighbours.
		for offset := range 3 {
			encoded := alphabet.EncodeToString(append(make([]byte, offset), s...))
			first, end := (offset*8+5)/6, (offset+len(s))*8/6
			forms = append(forms, encoded[first:end], encoded[first:], strings.TrimRight(encoded[first:], "="))
		}
	}
	return slices.Compact(forms)
}

// fragments returns each piece of s that is fragmentBytes long, but for mere rules and padding.
func fragments(s string) (pieces []string) {
	for i := 0; i+fragmentBytes <= len(s); i++ {
		piece := s[i : i+fragmentBytes]
		if strings.Count(piece, piece[:1]) < fragmentBytes {
			pieces = append(pieces, piece)
		}
	}
	return pieces
}
