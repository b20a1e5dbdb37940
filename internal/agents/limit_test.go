package agents

import (
	"strings"
	"testing"
)

func TestTellsOfLimit(t *testing.T) {
	for said, want := range map[string]bool{
		"curl: (22) The requested URL returned error: 429":            true,
		"urllib.error.HTTPError: HTTP Error 429: Too Many Requests":   true,
		"openai.RateLimitError":                                       true,
		"HTTP/1.1 529":                                                true,
		`File "agent.py", line 429, in main`:                          false,
		"Error code: 401":                                             false,
		"rate limit, retrying\n" + strings.Repeat("working\n", 1<<10): false,
	} {
		if got := TellsOfLimit(said); got != want {
			t.Errorf("TellsOfLimit(%.60q) = %t", said, got)
		}
	}
}
