package judge

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"evalgate/internal/redact"
)

const (
	baseURLEnv     = "OPENAI_BASE_URL"
	defaultBaseURL = "https://api.openai.com/v1"
	defaultKeyEnv  = "OPENAI_API_KEY" //nolint:gosec // a name, not a key
)

// An Endpoint is an address and its credentials. It prints without them.
type Endpoint struct {
	url          url.URL
	keyName, key string
}

// Locate returns the endpoint at baseURL or, if that is "", the default one.
func Locate(baseURL string) (Endpoint, error) {
	source := "base_url"
	if baseURL == "" {
		source, baseURL = "$"+baseURLEnv, cmp.Or(strings.TrimSpace(os.Getenv(baseURLEnv)), defaultBaseURL)
	}
	u, err := url.Parse(baseURL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		// The value is not quoted: it may hold a password.
		return Endpoint{}, errors.New(source + ` is not an http or https URL; write it like "https://example.com/v1"`)
	}
	return Endpoint{url: *u}, nil
}

// WithKey returns e with the key that the variable name holds. It may be unset
// only if it is the default variable and e is not OpenAI's, as for a local server.
func (e Endpoint) WithKey(name string) (Endpoint, error) {
	e.keyName, e.key = name, strings.TrimSpace(os.Getenv(name))
	if e.key == "" && (name != defaultKeyEnv || e.String() == defaultBaseURL) {
		return Endpoint{}, fmt.Errorf("$%s is not set; set it to the key for %s", name, e)
	}
	return e, nil
}

// String returns the address without its user, password and query.
func (e Endpoint) String() string {
	public := url.URL{Scheme: e.url.Scheme, Host: e.url.Host, Path: e.url.Path, RawPath: e.url.RawPath}
	return strings.TrimRight(public.String(), "/")
}

// redact hides the credentials, which endpoints and HTTP errors repeat.
func (e Endpoint) redact(s string) string {
	secrets := []string{e.key, e.url.RawQuery}
	if user := e.url.User; user != nil {
		password, _ := user.Password()
		secrets = append(secrets, cmp.Or(password, user.Username()), base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	for _, values := range e.url.Query() {
		secrets = append(secrets, values...)
	}
	var unnamed []redact.Secret
	for _, secret := range secrets {
		unnamed = append(unnamed, redact.Secret{Value: secret})
	}
	return redact.New(unnamed...).Redact(s)
}
