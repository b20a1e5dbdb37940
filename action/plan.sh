#!/usr/bin/env bash
# Finds the base, and decides whether the gate runs and whether suite changes are approved.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"
# shellcheck source=action/history.sh
source "$(dirname "$0")/history.sh"

# merged_into prints the first parent of HEAD, if that is the pull request's trial merge.
merged_into() {
	local head parents
	head=$(event .pull_request.head.sha)
	# A shallow clone hides parents from rev-parse, but the commit still names them.
	parents=$(git cat-file commit HEAD | sed -n '1,/^$/s/^parent //p' | tr '\n' ' ')
	[[ -z $head || $parents != *" $head " ]] || echo "${parents%% *}"
}

# base_ref prints the ref to gate against, or nothing outside a pull request or a merge queue.
base_ref() {
	local base=${INPUT_BASE:-$(merged_into)} # the event's base can be older than the trial merge's
	printf '%s\n' "${base:-$(event '.pull_request.base.sha // .merge_group.base_sha')}"
}

# follow_base merges anew if the trial merge was made for another base. GitHub remakes it
# in the background when a pull request is retargeted, so only a push is sure to bring a fresh one.
follow_base() {
	local parent base branch head tip date
	parent=$(merged_into)
	base=$(event .pull_request.base.sha)
	[[ $parent && $parent != "$base" && $(event '.action != "opened" and .action != "synchronize"') ]] || return 0
	branch=refs/heads/$(event .pull_request.base.ref)
	head=$(event .pull_request.head.sha)
	tip=$(commit_of "$branch")
	[[ $parent != "$tip" ]] || return 0
	deepen=--unshallow fetch_refs "$tip" "$base" "$head" "$parent" || die "cannot fetch the history of $branch from origin"
	if git merge-base --is-ancestor "$base" "$parent" && git merge-base --is-ancestor "$parent" "$tip"; then
		return
	fi
	annotate notice "GitHub's trial merge is out of date, so the pull request is merged into ${base:0:12} here."
	date=$(git log -1 --format=%cI) # so that every shard makes the same commit
	if ! git checkout --quiet --detach "$base" || ! GIT_AUTHOR_DATE=$date GIT_COMMITTER_DATE=$date \
		git -c user.name=evalgate -c user.email=evalgate@invalid merge --quiet --no-ff -m "Trial merge" "$head"; then
		die "the pull request does not merge into $branch; update its branch"
	fi
}

# fetch_refs REF... fetches from origin, in a shallow clone as far back as $deepen says. The token stays in its subshell.
fetch_refs() (
	local fetch=(fetch --quiet --no-tags --no-recurse-submodules) key=http.$GITHUB_SERVER_URL/.extraheader login
	[[ $(git rev-parse --is-shallow-repository) == false ]] || fetch+=("${deepen:---depth=1}")
	if [[ $INPUT_TOKEN ]]; then
		login=$(printf 'x-access-token:%s' "$INPUT_TOKEN" | base64 | tr -d '\n')
		# The empty value drops the header that the checkout may have left.
		export GIT_CONFIG_COUNT=2 GIT_CONFIG_KEY_0=$key GIT_CONFIG_VALUE_0='' \
			GIT_CONFIG_KEY_1=$key GIT_CONFIG_VALUE_1="Authorization: basic $login"
	fi
	git "${fetch[@]}" -- origin "$@" >&2
)

# commit_of REF prints the commit that REF names, fetching it if need be.
commit_of() {
	git rev-parse --verify --quiet --end-of-options "$1^{commit}" && return
	fetch_refs "${1#origin/}" ||
		die "cannot fetch the base \"$1\" from origin; check the name, and that the job has contents: read"
	git rev-parse --verify 'FETCH_HEAD^{commit}'
}

# fetch_task_commits REF... fetches the commits that the suite's files name in each REF, and the clone lacks.
# One of another repository cannot be had, and evalgate reports any that is still missing.
fetch_task_commits() {
	local id missing=()
	for id in $(git grep -hoE 'commit"?: *"[0-9a-f]{40,64}"' "$@" -- '*.cue' '*.json' '*.jsonl' ':!baselines' |
		grep -oE '[0-9a-f]{40,64}' | sort -u); do
		git cat-file -e "$id" 2>/dev/null || missing+=("$id")
	done
	if ((${#missing[@]} == 0)) || fetch_refs "${missing[@]}" 2>/dev/null; then
		return
	fi
	for id in "${missing[@]}"; do
		fetch_refs "$id" 2>/dev/null || true
	done
}

# unchanged BASE succeeds if paths are declared, and no input differs from BASE.
unchanged() {
	local path declared='' inputs=(. ':(top).github/workflows') nothing
	nothing=$(git hash-object -t tree /dev/null)
	while read -r path; do
		path=${path%$'\r'}
		[[ $path ]] || continue
		# With both forms, * matches / and **/ matches no folder too.
		local forms=(":(top)${path#./}" ":(top,glob)${path#./}")
		if git diff --quiet "$nothing" "$1" -- "${forms[@]}" && git diff --quiet "$nothing" -- "${forms[@]}"; then
			die "paths: \"$path\" matches no file here or in the base; give it from the repository's top"
		fi
		declared=yes inputs+=("${forms[@]}")
	done <<<"$INPUT_PATHS"
	[[ $declared ]] && git diff --quiet --no-ext-diff --ignore-submodules=none "$1" -- "${inputs[@]}"
}

# has_secrets fails on a pull request that GitHub keeps the gate's secrets from.
has_secrets() {
	local name names
	IFS=$', \t\r\n' read -r -d '' -a names <<<"$INPUT_SECRETS" || true
	if ((${#names[@]} == 0)); then
		read_only || return 0
		return 1
	fi
	[[ ${names[*]} != none ]] || return 0
	for name in "${names[@]}"; do
		[[ $name =~ ^[A-Za-z_][A-Za-z0-9_]*$ ]] || die "secrets: want the names of variables, not their values"
		[[ -z ${!name:-} ]] || continue
		read_only || die "secrets: $name is empty; add the secret to the repository, and set it in this step's env"
		return 1
	done
}

# approval prints what the label means for this run. Only the event that adds
# it approves, since that alone ties it to the commit that the reviewer saw.
approval() {
	if [[ $INPUT_ACCEPT_LABEL && $GITHUB_EVENT_NAME == merge_group ]]; then
		queued_approval || echo unknown
		return
	fi
	# shellcheck disable=SC2016 # these are jq's variables
	event '
		def ours: (.name // "" | ascii_downcase) == ($name | ascii_downcase);
		if $name == "" or .pull_request == null then "off"
		elif .action == "labeled" and (.label | ours) then
			if .sender.login == .pull_request.user.login and $self != "true" then "own" else "accepted" end
		elif any(.pull_request.labels[]?; ours) then
			if .action == "synchronize" then "voided" else "stale" end
		else "absent" end' --arg name "$INPUT_ACCEPT_LABEL" --arg self "$INPUT_SELF_ACCEPT"
}

# may_keep_store succeeds if the store may go into the cache and come back. A pull request's cache is
# its own, while forks can read a branch's. A fork's author could fill the cache with forged trials.
may_keep_store() {
	[[ $GITHUB_EVENT_NAME == pull_request ]] && ! read_only || return 1
	# Once cached, a committed store would pass for a real one on the push that drops it from git.
	if [[ -L .evalgate || $(git ls-files -- ':(icase).evalgate') ]]; then
		annotate warning "No trials are kept or reused, since .evalgate is committed or is a link; remove it."
		return 1
	fi
}

# may_restore_prepared succeeds if prepare's outputs may come from the cache. A fork's author could forge
# them, and with them a test runner. A self-hosted runner's folder outlives the job, and serves other repositories.
may_restore_prepared() {
	[[ $INPUT_CACHE != false && ${RUNNER_ENVIRONMENT:-} == github-hosted ]] && ! read_only
}

# may_save_prepared succeeds if they may go into it. A pull request's cache is its own. A branch's is read by
# forks, and the outputs can hold private packages. Other events may have checked out code that is not the branch's.
may_save_prepared() {
	case $GITHUB_EVENT_NAME in
	pull_request) ;;
	push | schedule | workflow_dispatch) [[ $INPUT_CACHE == public || $(event .repository.private) ]] ;;
	*) return 1 ;;
	esac
}

# prepared_folder prints where evalgate keeps prepare's outputs.
prepared_folder() {
	if [[ $(uname -s) == Darwin ]]; then
		echo "$HOME/Library/Caches/evalgate/prepare"
	else
		echo "${XDG_CACHE_HOME:-$HOME/.cache}/evalgate/prepare"
	fi
}

[[ $INPUT_COMMAND =~ ^(gate|plan)$ ]] || die "command: want gate, plan or install, not \"$INPUT_COMMAND\""
[[ $GITHUB_EVENT_NAME != pull_request_target ]] ||
	die "a suite is code, and pull_request_target would run a fork's with your secrets; use pull_request"
[[ -f $INPUT_DIR/evalgate.cue ]] ||
	die "dir: no evalgate.cue in \"$INPUT_DIR\"; check out the repository first, and give the suite's own folder"
[[ ${INPUT_NAME:-} =~ ^[A-Za-z0-9._-]*$ ]] || die "name: want letters, digits, dots, - and _, not \"$INPUT_NAME\""
[[ $INPUT_REUSE == true || $INPUT_REUSE == false ]] || die "reuse: want true or false, not \"$INPUT_REUSE\""
[[ $INPUT_CACHE =~ ^(true|false|public)$ ]] || die "cache: want true, false or public, not \"$INPUT_CACHE\""
cd -- "$INPUT_DIR"
git rev-parse --verify --quiet HEAD >/dev/null || die "dir: \"$INPUT_DIR\" is not in a git checkout"

earlier=$(earlier_result)
[[ $earlier ]] || follow_base
base=$(base_ref)
[[ -z $base ]] || base=$(commit_of "$base")
if [[ $INPUT_COMMAND == plan && -z $earlier ]]; then
	mode=plan
elif [[ $earlier ]] || { [[ $base ]] && unchanged "$base"; }; then
	mode=skip
elif has_secrets; then
	mode=gate
else
	mode=keyless
fi
[[ $mode == skip ]] || fetch_task_commits HEAD ${base:+"$base"}
approval=$(approval)
key=$(printf '%s\n' "$INPUT_DIR" "$INPUT_CANDIDATE" | git hash-object --stdin)
reports=$(mktemp -d "$RUNNER_TEMP/reports.XXXXXX")

output mode "$mode"
output earlier "$earlier"
output base "$base"
output approval "$approval"
output name "${INPUT_NAME:-evalgate-${key:0:8}}"
output reports "$reports"

suite=$(printf '%s\n' "$key" "$INPUT_NAME" "$(uname -sm)" | git hash-object --stdin)

if [[ $mode == gate || $mode == keyless ]] && may_restore_prepared; then
	output prepared "$(prepared_folder)"
	output prepared-prefix "evalgate-prepare-$suite-"
	output prepared-key "evalgate-prepare-$suite-$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
	if may_save_prepared; then
		output save-prepared true
	fi
fi

# The key names no commit, since each push makes a new trial merge. Each trial has a key of its own.
if [[ $INPUT_REUSE == true && $mode == gate ]] && may_keep_store; then
	prefix=evalgate-store-$(event .pull_request.number)-$suite-
	output store "$PWD/.evalgate"
	output store-prefix "$prefix"
	output store-key "$prefix$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT"
fi
