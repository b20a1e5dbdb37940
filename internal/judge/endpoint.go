package judge

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"evalgate/internal/redact"
	"evalgate/schema"
)

// An Endpoint is an address and its credentials. It prints without them.
type Endpoint struct {
	api     api
	access  schema.JudgeAccess
	url     url.URL
	header  http.Header
	secrets []string // the values in header that came from variables
}

// Locate returns the endpoint at the base URL or, if that is "", the API's default one.
func Locate(access schema.JudgeAccess) (Endpoint, error) {
	speaks := apiNamed(access.API)
	source, baseURL := "base_url", access.BaseURL
	if baseURL == "" {
		home, variable := speaks.home()
		source, baseURL = "$"+variable, cmp.Or(strings.TrimSpace(os.Getenv(variable)), home)
	}
	u, err := url.Parse(baseURL)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		// The value is not quoted: it may hold a password.
		return Endpoint{}, errors.New(source + ` is not an http or https URL; write it like "https://example.com/v1"`)
	}
	return Endpoint{api: speaks, access: access, url: *u}, nil
}

// Open is Locate for an endpoint that is to be asked, and so needs its key and headers. The key may
// be unset if its variable is the usual one and the vendor is not left without any, as for a local server.
func Open(access schema.JudgeAccess) (Endpoint, error) {
	e, err := Locate(access)
	if err != nil {
		return Endpoint{}, err
	}
	key := strings.TrimSpace(os.Getenv(access.KeyEnv()))
	home, _ := e.api.home()
	vendor := strings.HasPrefix(home+"/", e.url.Scheme+"://"+e.url.Host+"/")
	if key == "" && (access.KeyEnv() != access.UsualKeyEnv() || vendor && len(access.HeaderEnv) == 0) {
		return Endpoint{}, fmt.Errorf("$%s is not set; set it to the key for %s", access.KeyEnv(), e)
	}
	e.secrets = []string{key}
	e.header = http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}
	e.api.sign(e.header, key)
	for name, value := range access.Headers {
		e.header.Set(name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(access.HeaderEnv)) {
		variable := access.HeaderEnv[name]
		value := strings.TrimSpace(os.Getenv(variable))
		if value == "" {
			return Endpoint{}, fmt.Errorf("$%s is not set; set it to the %s header for %s", variable, name, e)
		}
		e.header.Set(name, value)
		_, token, _ := strings.Cut(value, " ") // of "Bearer token", which is repeated alone
		e.secrets = append(e.secrets, value, token)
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
	secrets := append([]string{e.url.RawQuery}, e.secrets...)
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
