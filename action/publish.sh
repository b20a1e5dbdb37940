#!/usr/bin/env bash
# Keeps one comment up to date, and removes a label that a push has voided.
# The verdict rests on neither, so a failure here is a warning.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

number=$(event .pull_request.number)
issues=repos/$GITHUB_REPOSITORY/issues
marker="<!-- evalgate: $STEP_NAME -->"

# own_comment prints the id of the action's comment, if there is one. Anyone can
# write the marker, so the author must be the token's user or, if it has none, a bot.
own_comment() {
	local login
	login=$(api GET user 2>/dev/null | jq -r '.login // empty') || login=''
	api_list "$issues/$number/comments" | jq -rs --arg marker "$marker" --arg login "$login" 'first(.[]
		| select(if $login == "" then .user.type == "Bot" else .user.login == $login end)
		| select(.body | startswith($marker)) | .id)'
}

comment() {
	local id method=POST path=$issues/$number/comments
	id=$(own_comment) || return
	if [[ $id ]]; then
		method=PATCH path=$issues/comments/$id
	elif [[ $STEP_MODE == skip ]]; then
		return 0 # a skip replaces an older verdict, but is not worth a comment of its own
	fi
	{
		printf '%s\n\n' "$marker"
		cat "$STEP_REPORTS/summary.md"
		printf '\nCommit %s · [run and reports](%s)\n' "$(event .pull_request.head.sha)" \
			"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID"
	} | jq -Rs '{body: .}' | api "$method" "$path" --data-binary @- >/dev/null
}

if [[ -z $number || $STEP_EARLIER ]] || read_only; then
	exit 0
fi
if [[ $STEP_APPROVAL == voided ]]; then
	api DELETE "$issues/$number/labels/$(jq -rn --arg name "$INPUT_ACCEPT_LABEL" '$name | @uri')" >/dev/null ||
		annotate warning "The label is void but could not be removed; the job needs pull-requests: write."
fi
if [[ $INPUT_COMMENT == true ]]; then
	comment || annotate warning "The comment could not be written; the job needs pull-requests: write. See the step summary."
fi
