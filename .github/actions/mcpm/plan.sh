#!/usr/bin/env bash
# Plans the pull request for the stack in DIRECTORY, and fails if the plan fails or is refused. The step's outputs are
# the plan's exit status and the paths of the comment and of the SARIF file.
set -euo pipefail

if [[ -z ${GITHUB_BASE_REF:-} ]]; then
	echo "::error::A review needs a pull request. Start the workflow with pull_request, or leave out review."
	exit 1
fi
# The plan quotes servers, and the runner would obey a workflow command anywhere in their text.
exec 2>&1
echo "::stop-commands::$(openssl rand -hex 16)"

folder=$(mktemp -d "$RUNNER_TEMP/mcpm-plan.XXXXXX")
plan() { mcpm -C "$DIRECTORY" plan --base "origin/$GITHUB_BASE_REF" --repo-only "$@"; }

# Each run asks the registries again, so the verdict is taken from the run that reviewers read.
status=0
plan --format markdown --detailed-exitcode >"$folder/comment.md" 2>/dev/null || status=$?
plan || true
plan --format sarif >"$folder/mcpm.sarif" 2>/dev/null || true

cat "$folder/comment.md" >>"$GITHUB_STEP_SUMMARY"
{
	echo "status=$status"
	[[ ! -s $folder/comment.md ]] || echo "comment=$folder/comment.md"
	[[ ! -s $folder/mcpm.sarif ]] || echo "sarif=$folder/mcpm.sarif"
} >>"$GITHUB_OUTPUT"

# Status 2 means that there are changes, unless mcpm crashed and so wrote no comment.
[[ $status == 2 && -s $folder/comment.md ]] || exit "$status"
