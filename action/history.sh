# shellcheck shell=bash
# What earlier runs and events of a pull request tell. A failure to learn it never passes or approves anything.

# last_conclusion SHA prints how this workflow's latest other run for a pull request at SHA ended.
last_conclusion() {
	local actions=repos/$GITHUB_REPOSITORY/actions workflow
	workflow=$(api GET "$actions/runs/$GITHUB_RUN_ID" | jq -er .workflow_id) || return
	api GET "$actions/workflows/$workflow/runs?event=pull_request&head_sha=$1&per_page=100" |
		jq -r --argjson own "$GITHUB_RUN_ID" '.workflow_runs | map(select(.id < $own)) | max_by(.id).conclusion // empty'
}

# earlier_result prints success or failure if only a title or a body was edited, and the run before had a result.
# A re-run is a request to measure.
earlier_result() {
	local conclusion
	[[ $(event '.pull_request and (.changes | (.title or .body) and .base == null)') ]] || return 0
	[[ $GITHUB_RUN_ATTEMPT == 1 ]] || return 0
	conclusion=$(last_conclusion "$(event .pull_request.head.sha)") ||
		annotate warning "The last run could not be read, so this edit is gated; the job needs actions: read." >&2
	case $conclusion in success | failure) echo "$conclusion" ;; esac
}

# last_labeller NUMBER prints who last added the label to a pull request.
last_labeller() {
	api_list "repos/$GITHUB_REPOSITORY/issues/$1/events" | jq -rs --arg name "$INPUT_ACCEPT_LABEL" '
		map(select(.event == "labeled" and (.label.name | ascii_downcase) == ($name | ascii_downcase)))
		| last.actor.login // empty'
}

# queued_approval prints what the label means for a merge queue's entry, whose event names the pull request only
# in its ref. The label may be older than the last push, so that commit must have passed the gate too.
queued_approval() {
	local number pull labelled labeller conclusion
	number=$(event '.merge_group.head_ref | capture("/pr-(?<number>[0-9]+)-[0-9a-f]+$").number')
	pull=$(api GET "repos/$GITHUB_REPOSITORY/pulls/$number") || return
	labelled=$(jq --arg name "$INPUT_ACCEPT_LABEL" \
		'any(.labels[]?; (.name | ascii_downcase) == ($name | ascii_downcase))' <<<"$pull") || return
	if [[ $labelled != true ]]; then
		echo absent
		return
	fi
	labeller=$(last_labeller "$number") || return
	conclusion=$(last_conclusion "$(jq -r .head.sha <<<"$pull")") || return
	if [[ $labeller == "$(jq -r .user.login <<<"$pull")" && $INPUT_SELF_ACCEPT != true ]]; then
		echo own
	elif [[ $labeller && $conclusion == success ]]; then
		echo accepted
	else
		echo stale
	fi
}
