# shellcheck shell=bash
# What the action's scripts share. They keep to bash 3.2, which macOS has.
set -euo pipefail

# annotate LEVEL MESSAGE shows a message on the run's page, as text whatever it holds.
annotate() {
	local message=${2//%/%25}
	message=${message//$'\r'/%0D}
	printf '::%s title=evalgate::%s\n' "$1" "${message//$'\n'/%0A}"
}

die() {
	annotate error "$1" >&2
	exit 2
}

# output NAME VALUE sets an output of the step.
output() {
	[[ $2 != *[$'\r\n']* ]] || die "$1 holds a line break: $2"
	printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

# event FILTER [JQ_ARG...] prints part of the event, or nothing for null and false.
event() {
	jq -r "${@:2}" "($1) // empty" "$GITHUB_EVENT_PATH"
}

# read_only succeeds for the pull requests that get no secrets and a read-only token.
read_only() {
	[[ $(event '.pull_request != null and (
		.pull_request.head.repo.full_name != .pull_request.base.repo.full_name
		or .sender.login == "dependabot[bot]")') ]]
}

# api METHOD PATH [CURL_ARG...] keeps the token off the command line, where other processes see it.
api() {
	curl --silent --show-error --fail --max-time 30 --request "$1" \
		--header @<(printf 'Authorization: Bearer %s\n' "$INPUT_TOKEN") \
		--header 'Accept: application/vnd.github+json' --header 'Content-Type: application/json' \
		"${@:3}" "$GITHUB_API_URL/$2"
}

# api_list PATH prints the items on every page of a list, one a line.
api_list() {
	local page items
	for ((page = 1; ; page++)); do
		items=$(api GET "$1?per_page=100&page=$page") || return
		jq -c '.[]' <<<"$items" || return
		[[ $(jq length <<<"$items") == 100 ]] || return 0
	done
}
