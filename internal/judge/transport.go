package judge

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"evalgate/schema"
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

// A transport sends the OpenAI client's requests, with retries.
type transport struct {
	endpoint   Endpoint
	parameters schema.JudgeParameters
}

func (t transport) Do(r *http.Request) (*http.Response, error) {
	body, err := t.withParameters(r.Body)
	if err != nil {
		return nil, err
	}
	address := *r.URL
	address.User, address.RawQuery = t.endpoint.url.User, t.endpoint.url.RawQuery
	request, err := retryablehttp.NewRequestWithContext(r.Context(), r.Method, address.String(), body)
	if err != nil {
		return nil, err
	}
	request.Header = r.Header
	client := retryablehttp.Client{
		HTTPClient: httpClient, RetryMax: maxRetries, RetryWaitMin: firstWait, RetryWaitMax: longestWait,
		CheckRetry: worthRetrying, Backoff: retryablehttp.DefaultBackoff, ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 3 {
		return nil, errors.Join(errors.New("the endpoint redirects, and redirects are not followed"), response.Body.Close())
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	return response, nil
}

// withParameters adds the parameters to a request's body. The client's own
// fields would drop a temperature of 0, the one that a judge most often wants.
func (t transport) withParameters(body io.Reader) ([]byte, error) {
	var request struct {
		Model    string          `json:"model"`
		Messages json.RawMessage `json:"messages"`
		schema.JudgeParameters
	}
	if err := json.NewDecoder(body).Decode(&request); err != nil {
		return nil, err
	}
	request.JudgeParameters = t.parameters
	return json.Marshal(request)
}

// worthRetrying accepts broken connections, 429 and 5xx, unless the wait would
// outlast the time limit: the endpoint's own words say more than a time-out.
func worthRetrying(ctx context.Context, response *http.Response, err error) (bool, error) {
	if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < retryablehttp.DefaultBackoff(firstWait, longestWait, 0, response) {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}
