package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"flag"
	"html"
	"net/url"
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestRedact(t *testing.T) {
	const key = "sk-live-Zq81/Tr+w0Lm4Xv7Bn2"
	const database = "postgres://app:p%40ss#w0rd@db.example.com:5432/app"
	for _, c := range []struct{ name, secret, text, want string }{
		{"whole, twice", key, key + key + ".", "[redacted K][redacted K]."},
		{"head", key, "bad key " + key[:12] + "...", "bad key [redacted K]..."},
		{"middle", key, "<" + key[5:22] + ">", "<[redacted K]>"},
		{"short piece", key, "sk-live-...7Bn2", "sk-live-...7Bn2"},
		{"short value", "1", "1 MQ== 31", "1 MQ== 31"},
		{"lower-case escapes", "a/b+c=", "?k=a%2fb%2bc%3d&x=%20", "?k=[redacted K]&x=%20"},
		{"escaped slash", "ab/cd", `"ab\/cd\n"`, `"[redacted K]\n"`},
		{"lines of a diff", "first\r\nsecond", "+first\n+second\n", "+[redacted K]\n+[redacted K]\n"},
		{"whole URL", database, "at " + database, "at [redacted K]"},
		{"password as written", database, "pw=p%40ss#w0rd", "pw=[redacted K]"},
		{"password decoded", database, "pw=p@ss#w0rd", "pw=[redacted K]"},
		{"host", database, "no route to db.example.com:5432", "no route to db.example.com:5432"},
		{"token as the user", "https://ghp0123456789ab@example.com/r", "ghp0123456789ab", "[redacted K]"},
		{"key in a query", "https://example.com/?v=2024&api_key=sesame", "sesame 2024", "[redacted K] 2024"},
		{"path of a hook", "https://example.com/hook/T01/x8Kq2LmP0z", "T01/x8Kq2LmP0z", "[redacted K]"},
		{"connection string", "host=db password='open up'", "open up", "[redacted K]"},
		{"header", "Bearer sesame", "sesame", "[redacted K]"},
		{"folder", "/usr/share/agent/lib", "/usr/share/agent/main.py", "/usr/share/agent/main.py"},
		{"its own mark", "dact", "dact [redacted K]", "[redacted K] [redacted K]"},
		{"broken escapes", key, `%zz \u12 &#; & \`, `%zz \u12 &#; & \`},
	} {
		if got := New(Secret{"K", c.secret}).Redact(c.text); got != c.want {
			t.Errorf("%s: Redact(%q) = %q; want %q", c.name, c.text, got, c.want)
		}
	}
}

func TestWhatPythonEncodesIsHidden(t *testing.T) {
	const script = `
import base64, html, json, sys, urllib.parse as u
s = sys.argv[1]
for e in (u.quote(s), u.quote_plus(s), json.dumps(s)[1:-1], json.dumps(json.dumps(s))[3:-3], html.escape(s),
          repr(s.encode())[2:-1], u.quote(base64.b64encode(s.encode())), base64.encodebytes(s.encode()).decode()[:-1]):
    print("<" + e + ">")`
	const secret = `pä/ß "w'+<😀>\ 0123456789 abcdefghijklmnopqrstuvwxyz?~>`
	out, err := exec.Command("python3", "-c", script, secret).Output()
	if err != nil {
		t.Fatal(err)
	}
	if got, want := New(Secret{Value: secret}).Redact(string(out)), strings.Repeat("<[redacted]>\n", 8); got != want {
		t.Errorf("redacted\n%s\nas\n%s", out, got)
	}
}

func TestEncodedSecretsAreHiddenAtAnyOffset(t *testing.T) {
	encoders := []func(string) string{
		url.QueryEscape, url.PathEscape, html.EscapeString,
		func(s string) string { quoted, _ := json.Marshal(s); return string(quoted) },
		func(s string) string { return hex.EncodeToString([]byte(s)) },
		func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
		func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
	}
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[a-z][ -~é😀]{4,60}[a-z]`).Draw(t, "secret")
		padding := rapid.StringMatching(`_{0,3}`)
		before, after := padding.Draw(t, "before"), padding.Draw(t, "after")
		encode := rapid.SampledFrom(encoders).Draw(t, "encoder")
		r := New(Secret{Value: secret})
		got := r.Redact(encode(before + secret + after))
		// Base64 leaves the digits that the secret shares with its neighbours.
		left := len(strings.ReplaceAll(got, "[redacted]", ""))
		if !strings.Contains(got, "[redacted]") || left > len(encode(before))+len(encode(after))+4 || r.Redact(got) != got {
			t.Fatalf("%q became %q", encode(before+secret+after), got)
		}
	})
}

func TestGuess(t *testing.T) {
	hidden := []string{
		"GITHUB_TOKEN=first-one", "PGPASSWORD=second-one", "npm_config__authToken=third-one", "MYSQL_PWD=fourth-one",
		"STRIPE=rk_4eC39HqLyjWDarjtT1zdp7dc",
	}
	shown := []string{
		"GIT_AUTHOR_NAME=Somebody", "MAX_TOKENS=4096", "SSH_AUTH_SOCK=/tmp/agent.1", "OLDPWD=/gone/away", "LANG=C.UTF-8",
		"GITHUB_SHA=0123456789abcdef0123456789abcdef01234567", "SITE=https://example.com/docs",
	}
	r := New(Guess(append(append(hidden, shown...), "HTTPS_PROXY=http://me:fifth-one@proxy:3128"))...)
	for _, entry := range hidden {
		name, _, _ := strings.Cut(entry, "=")
		if got := r.Redact(entry); got != name+"=[redacted "+name+"]" {
			t.Errorf("%s became %s", entry, got)
		}
	}
	text := strings.Join(shown, "\n")
	if got := r.Redact(text + " me:fifth-one@proxy"); got != text+" me:[redacted HTTPS_PROXY]@proxy" {
		t.Errorf("got %s", got)
	}
}

func BenchmarkRedact(b *testing.B) {
	r := New(Secret{"KEY", "sk-live-Zq81/Tr+w0Lm4Xv7Bn2"}, Secret{"DB", "postgres://app:hunter22@db/app"})
	text := strings.Repeat(`{"level": "info", "msg": "GET /v1/items?q=a%20b took 12 ms\n", "ok": true}`+"\n", 1<<16)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		r.Redact(text)
	}
}

// The properties are seeded, unless -rapid.seed gives another seed.
func init() { _ = flag.Set("rapid.seed", "1") }
