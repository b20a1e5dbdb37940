#!/usr/bin/env bash
# Puts evalgate on PATH: the given binary, or one built from the action's own checkout.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

bin=$(mktemp -d "$RUNNER_TEMP/bin.XXXXXX")
if [[ $INPUT_BINARY ]]; then
	[[ -f $INPUT_BINARY ]] || die "binary: no file \"$INPUT_BINARY\"; give the path of an evalgate binary, or none to build one"
	install -m 755 -- "$INPUT_BINARY" "$bin/evalgate"
else
	command -v go >/dev/null || die "building evalgate needs Go; add actions/setup-go before this step, or set binary"
	# An older Go fetches the toolchain for this build alone, so tasks keep the job's own Go.
	CGO_ENABLED=0 GOTOOLCHAIN=auto GOWORK=off GOOS='' GOARCH='' \
		go build -C "$GITHUB_ACTION_PATH" -mod=readonly -buildvcs=false -o "$bin/evalgate" ./cmd/evalgate
fi
"$bin/evalgate" version
echo "$bin" >>"$GITHUB_PATH"
output binary "$bin/evalgate"
