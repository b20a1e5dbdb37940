#!/usr/bin/env bash
# Runs what plan.sh chose and writes the summary. The verdict leaves as an
# output, so that the comment and the upload follow a gate that blocks too.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

statuses=(pass regression error drift unsound inconclusive)
summary=$STEP_REPORTS/summary.md
log=$STEP_REPORTS/log.txt
code=0

# Invariants inherit the environment, so the runner's command files are left out of it.
evalgate() {
	env -u GITHUB_ENV -u GITHUB_OUTPUT -u GITHUB_PATH -u GITHUB_STATE -u GITHUB_STEP_SUMMARY \
		"$STEP_BINARY" "$@" --dir="$INPUT_DIR"
}

paragraph() { printf '\n%s\n' "$*" >>"$summary"; }

# quote FILE adds the end of a file to the summary, indented so that it stays text.
quote() {
	echo
	tail -c 8000 "$1" | tr -d '\r' | awk '{ print "    " $0 }'
} >>"$summary"

# all_committed succeeds if the suite's folder has no file that the repository lacks, and no link, which
# could lead to one. Otherwise what the loader and the probes print could quote private data.
all_committed() {
	[[ -z $(git -C "$INPUT_DIR" ls-files --others --modified --directory --no-empty-directory --exclude=.evalgate 2>&1) ]] &&
		[[ $(git -C "$INPUT_DIR" ls-files --stage | grep -c '^1[26]0000') == 0 ]]
}

skip() {
	local message="The suite's folder, the workflows and the declared paths are as in the base, ${STEP_BASE:0:12}."
	annotate notice "The gate was skipped. $message"
	paragraph "## evalgate: skipped"
	paragraph "$message No trial was run."
	status=skipped
}

# GitHub goes by a commit's latest check, so an edit that changes nothing still has to give the same result.
repeat() {
	local message="Only the title or the body was edited, so this run repeats the last one's $STEP_EARLIER."
	message+=" See that run for the reports, or re-run this one to measure again."
	annotate notice "$message"
	paragraph "## evalgate: as before"
	paragraph "$message"
	[[ $STEP_EARLIER == success ]] || code=5
	status=repeated
}

# check COMMAND ARG... runs a command that needs no secrets. The first to fail sets the code.
check() {
	local result=0
	if all_committed; then
		evalgate "$@" 2>&1 | tee "$STEP_REPORTS/$1.txt" || result=$?
		paragraph "\`evalgate $1\` exited $result:"
		quote "$STEP_REPORTS/$1.txt"
	else
		evalgate "$@" || result=$?
		paragraph "\`evalgate $1\` exited $result. See the step's log."
	fi
	# probe refuses a suite that has a harness. That is no fault of a suite that vet has loaded.
	[[ $1/$result != probe/2 ]] || return 0
	((code != 0)) || code=$result
}

# GitHub counts a neutral or skipped check as passed, so an unmeasured change has to fail.
keyless() {
	local message="This pull request gets no secrets, so the agent was not measured and the check cannot pass."
	message+=" To gate it, a maintainer reviews it and pushes its commits to a branch of this repository."
	paragraph "## evalgate: the gate did not run"
	paragraph "$message"
	check vet ${INPUT_CANDIDATE:+"--candidate=$INPUT_CANDIDATE"}
	check probe ${INPUT_JOBS:+"--jobs=$INPUT_JOBS"}
	annotate error "The gate did not run. $message"
	((code != 0)) || code=5
	status=not-run
}

gate() {
	local args=(gate --public --format=github)
	args+=("--output=json=$STEP_REPORTS/report.json" "--output=markdown=$summary")
	args+=("--output=html=$STEP_REPORTS/report.html" "--output=junit=$STEP_REPORTS/junit.xml")
	[[ -z $INPUT_CANDIDATE ]] || args+=("--candidate=$INPUT_CANDIDATE")
	[[ -z $INPUT_JOBS ]] || args+=("--jobs=$INPUT_JOBS")
	[[ -z $STEP_BASE ]] || args+=("--base=$STEP_BASE")
	[[ -z $STEP_STORE ]] || args+=(--reuse)
	[[ $STEP_APPROVAL != accepted ]] || args+=(--accept-suite-changes)
	{ evalgate "${args[@]}" 2>&1 >&3 | tee "$log" >&2; } 3>&1 || code=$?
	status=${statuses[code]:-error}
	if [[ $status == error ]]; then
		if ! all_committed && ! evalgate vet >/dev/null 2>&1; then
			echo "The suite does not load. Its errors could quote private data, so see the step's log." >"$log"
		fi
		annotate error "evalgate ended with exit code $code: $(tail -n 5 "$log")"
		[[ -s $summary ]] || paragraph "## evalgate: no verdict"
		paragraph "evalgate ended with exit code $code:"
		tail -n 20 "$log" | tail -c 2000 | quote /dev/stdin
	fi
	explain_label
}

explain_label() {
	case $STEP_APPROVAL/$status in
	accepted/*) paragraph "Suite changes are approved by label, for this commit alone." ;;
	voided/*) paragraph "A push voided the approval of suite changes. To approve this commit, add the label again." ;;
	stale/drift) paragraph "The label approves only the run that adding it starts. Remove it and add it again." ;;
	own/*) paragraph "The label does not count from the pull request's author, unless the action has \`self-accept: true\`." ;;
	unknown/drift) paragraph "The pull request's approval could not be read; the job needs \`actions: read\` and \`pull-requests: read\`." ;;
	absent/drift) paragraph "A reviewer approves suite changes by adding the action's \`accept-label\`, by default \`accept-suite-changes\`." ;;
	esac
}

case $STEP_MODE in
skip) if [[ $STEP_EARLIER ]]; then repeat; else skip; fi ;;
keyless) keyless ;;
*) gate ;;
esac
cat "$summary" >>"$GITHUB_STEP_SUMMARY"
output status "$status"
output exit-code "$code"
