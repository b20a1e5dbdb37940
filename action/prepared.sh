#!/usr/bin/env bash
# Tells whether a run changed the cache of prepare's outputs. "before" notes
# the entries; "after" compares, and leaves only those that are worth saving.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

note=$RUNNER_TEMP/evalgate-prepared

# A damaged entry is made again under its old name, but as a new file, so the inode counts too.
entries() {
	[[ ! -d $STEP_PREPARED ]] || find "$STEP_PREPARED" -type f -name '*.entry' -exec ls -i {} \; | sort
}

if [[ $1 == before ]]; then
	entries >"$note"
elif [[ $(entries | comm -13 "$note" -) ]]; then
	# evalgate touches each entry that it uses. Kept, the others would grow with every push.
	find "$STEP_PREPARED" -type f \( ! -name '*.entry' -o ! -newer "$note" \) -delete
	output changed true
fi
