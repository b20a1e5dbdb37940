package redact

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// minGuessedBytes keeps switches, such as AUTH=false, from being taken for secrets.
const minGuessedBytes = 6

var (
	secretName = regexp.MustCompile(`(?i)(key|token|secret|password|passwd|passphrase|credential|cookie|webhook)s?` +
		`($|[_\d-])|(^|[_-])(auth|authorization|pass|pw|pat|sig|signature|dsn|jwt|salt)($|[_\d-])|.pwd$`)
	publicName = regexp.MustCompile(`(?i)(^|_)(sha|commit|ref|rev|revision|digest|id|version|traceparent)($|_)`)
	oneWord    = regexp.MustCompile(`^[\w+/=.:~-]{20,}$`)
	longRun    = regexp.MustCompile(`[a-zA-Z0-9]{16,}`)
)

// Guess returns what looks secret in an environment of NAME=VALUE entries: a
// variable with a name such as API_KEY, a long random word, and any password in a URL.
func Guess(environ []string) (secrets []Secret) {
	for _, entry := range slices.Sorted(slices.Values(environ)) {
		name, value, _ := strings.Cut(entry, "=")
		value = strings.TrimSpace(value)
		suspect := namesSecret(name) || looksRandom(value) && !publicName.MatchString(name)
		if suspect && len(value) >= minGuessedBytes && !isPath(value) {
			secrets = append(secrets, Secret{name, value})
			continue
		}
		for _, credential := range credentials(value) {
			secrets = append(secrets, Secret{name, credential})
		}
	}
	return secrets
}

func namesSecret(name string) bool { return secretName.MatchString(name) && name != "OLDPWD" }

func looksRandom(value string) bool {
	return oneWord.MatchString(value) && slices.ContainsFunc(longRun.FindAllString(value, -1), func(run string) bool {
		return strings.ContainsFunc(run, unicode.IsDigit) && strings.ContainsFunc(run, unicode.IsLetter)
	})
}

// isPath reports whether value begins with a folder of this machine's. A key in base64 can begin with a slash too.
func isPath(value string) bool {
	if !filepath.IsAbs(value) {
		return false
	}
	top, _, _ := strings.Cut(value[1:], "/")
	_, err := os.Stat("/" + top)
	return top != "" && err == nil
}
