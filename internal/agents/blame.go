package agents

import (
	"cmp"
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// A fault is an error that an agent reports.
type fault struct {
	message string
	status  int    // of the HTTP response; 0 if the event has no field for it
	details string // what else the event says of it: types, codes, the response's body
}

// statusOverloaded is Anthropic's own status.
const statusOverloaded = 529

// ownDoing reports whether the agent brought the fault on itself, so that its
// work is judged. A fault that nothing explains is left to the provider.
func (f fault) ownDoing() bool {
	said := f.message + "\n" + f.details
	// These come first: a rate limit on tokens is worded much like a full
	// context, and some providers answer a spent account with 400 or 413.
	if providerWording.MatchString(said) {
		return false
	}
	switch cmp.Or(f.status, statusIn(said)) {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusRequestTimeout, http.StatusTooManyRequests,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout, statusOverloaded:
		return false
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		return true
	case 0:
		return badRequest.MatchString(said) || ownWording.MatchString(said)
	}
	// llama.cpp reports a full context with 500, and OpenRouter a refusal with 403.
	return ownWording.MatchString(said)
}

var statusWording = regexp.MustCompile(`(?i)(?:API Error|status(?:.?code)?|\bcode|\bHTTP)[\\":= ]+([45]\d\d)\b`)

// statusIn returns the first HTTP status that a message quotes, or 0.
func statusIn(message string) int {
	match := statusWording.FindStringSubmatch(message)
	if match == nil {
		return 0
	}
	status, _ := strconv.Atoi(match[1]) // three digits
	return status
}

// anyOf matches any of the patterns, in any case. A space in one stands for a
// space, a hyphen, an underscore or nothing, so that it finds codes as well as prose.
func anyOf(patterns ...string) *regexp.Regexp {
	return regexp.MustCompile("(?i)" + strings.ReplaceAll(strings.Join(patterns, "|"), " ", "[ _-]?"))
}

var providerWording = anyOf(
	// Rates and capacity.
	busyWording, `\bper (min|hour|day)`, `\b[TR]P[MD]\b`, `quota`, `please wait`, `(service|temporarily) unavailable`,
	// The account.
	`credit`, `billing`, `insufficient (balance|funds)`, `(usage|spend|spending) limit`, `budget has been exceeded`,
	`subscription`, `api key`, `authenticat`, `unauthorized`, `credentials`, `security token`,
	`(organization|account|project) .{0,30}(disabled|suspended|deactivated|verified)`,
	`location is not supported`, `unsupported countr`, `failed precondition`, `operation not allowed`,
	// A model that the provider does not serve.
	`(invalid|unknown|unsupported) model`, `not a valid model`, `model (not found|identifier is invalid)`,
	`model.{0,80}(does not exist|deprecated|decommissioned|is not supported when)`, `on demand throughput`,
)

// badRequest is status 400 by its names, for the agents that drop the number.
var badRequest = anyOf(`invalid_request_error`, `INVALID_ARGUMENT`, `ValidationException`, `BadRequestError`)

var ownWording = anyOf(
	// A full context.
	`context (window|length|limit|size|overflow)`, `(maximum|available) context`, `input token count`,
	`(prompt|input|conversation|messages?) (is |was |are )?too (long|large)`, `too many (input |total )?(tokens|text)`,
	`max(imum)? (allowed )?(prompt|input|model) (len|tokens)`, `prompt exceeds max`, `reduce the length`,
	`range of input length`, `token count.{0,40}exceeds`, `token limit`, `tokens.{0,30}must (be <=|have less than)`,
	`blocking limit`, `rapid refill breaker`, `autocompact is thrashing`,
	// A request, or an attachment, that is too large or unreadable.
	`(request|payload|entity|body|content|image|PDF) (is |was )?too (large|big)`, `string (too long|above max length)`,
	`(request|payload|image)( size)? exceeds`, `image error`, `invalid image`, `could not process image`,
	// An answer that is too long or malformed.
	`output token maximum`, `max output tokens`, `output length`, `structured output error`,
	`malformed (function call|tool use)`, `unexpected tool call`, `no final response`,
	// A refusal or a filter.
	`\brefusal`, `(usage|content|cyber|bio) polic`, `policy violation`, `content (filter|management)`, `invalid prompt`,
	`(was|been|safeguards) flagged`, `safety (settings|reasons|system|filter)`, `prohibited content`, `guardrail`,
	`blocked (due to|by) (safety|recitation|other)`, `(finish|block) reason\W*(safety|recitation|blocklist|spii)`,
	`data inspection failed`,
	// The agent's own limits.
	`max(imum)? session turns`, `turn limited`, `loop detected`, `session budget exceeded`,
)
