package judge

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const (
	maxRetries       = 4
	longestWait      = 8 * time.Second
	maxResponseBytes = 4 << 20
)

// firstWait is the pause before the first retry; each later one is doubled.
var firstWait = 500 * time.Millisecond

// httpClient follows no redirect: the files and the key go to the named address alone.
var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// post sends a request as JSON, with retries, and returns the body of a response that is a success.
func (e Endpoint) post(ctx context.Context, payload any) ([]byte, error) {
	body, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}
	address := e.url
	address.Path = e.api.path(strings.TrimRight(address.Path, "/"))
	address.RawPath = e.api.path(strings.TrimRight(e.url.EscapedPath(), "/"))
	request, err := retryablehttp.NewRequestWithContext(ctx, http.MethodPost, address.String(), body)
	if err != nil {
		return nil, err
	}
	request.Header = e.header.Clone()
	client := retryablehttp.Client{
		HTTPClient: httpClient, RetryMax: maxRetries, RetryWaitMin: firstWait, RetryWaitMax: longestWait,
		CheckRetry: worthRetrying, Backoff: retryablehttp.DefaultBackoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, fmt.Errorf("no response came back; check base_url and the network: %w", err)
	}
	defer response.Body.Close() //nolint:errcheck // it is only read
	body, err = io.ReadAll(http.MaxBytesReader(nil, response.Body, maxResponseBytes))
	switch {
	case response.StatusCode/100 != 2:
		return nil, e.explain(response.StatusCode, body)
	case err != nil:
		return nil, fmt.Errorf("read the response: %w", err)
	}
	return body, nil
}

// explain returns the error for a status, with a remedy and the endpoint's own words.
func (e Endpoint) explain(status int, body []byte) error {
	var said struct{ Error struct{ Message string } } // as both APIs have it
	_ = json.Unmarshal(body, &said)                   // any other body is shown whole
	remedy := "check base_url, api, model and the parameters"
	switch {
	case status/100 == 3:
		remedy = "redirects are not followed, so check base_url"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		variables := append(slices.Sorted(maps.Values(e.access.HeaderEnv)), e.access.KeyEnv())
		remedy = "check the key in $" + strings.Join(variables, " or $")
	case status == http.StatusTooManyRequests:
		remedy = "check the quota, or lower --jobs"
	case status >= http.StatusInternalServerError:
		remedy = "try again later"
	}
	name := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
	return fmt.Errorf("%s; %s\n%s", name, remedy, cmp.Or(said.Error.Message, string(body)))
}

// worthRetrying accepts broken connections, 429 and 5xx, unless the wait would
// outlast the time limit: the endpoint's own words say more than a time-out.
func worthRetrying(ctx context.Context, response *http.Response, err error) (bool, error) {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < retryablehttp.DefaultBackoff(firstWait, longestWait, 0, response) {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}
