#!/usr/bin/env bash
# Lets the sandbox use namespaces, which Ubuntu forbids by default. Only a
# hosted runner is changed, since it is thrown away after the job.
# shellcheck source=action/lib.sh
source "$(dirname "$0")/lib.sh"

setting=kernel.apparmor_restrict_unprivileged_userns

[[ $INPUT_NAMESPACES == true || $INPUT_NAMESPACES == false ]] ||
	die "namespaces: \"$INPUT_NAMESPACES\" is neither true nor false"
[[ $INPUT_NAMESPACES == true && ${RUNNER_ENVIRONMENT:-} == github-hosted ]] || exit 0
[[ $(sysctl -n "$setting" 2>/dev/null) == 1 ]] || exit 0
sudo -n sysctl -w "$setting=0" ||
	annotate warning "User namespaces could not be allowed, so trials have no private loopback and no services."
