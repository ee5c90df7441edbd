#!/usr/bin/env bash
# Keeps one comment for the stack in DIRECTORY on the pull request NUMBER, with the text of the file COMMENT.
set -euo pipefail

issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
signature="<!-- stack in $DIRECTORY -->"
page_size=100

api() {
	curl --fail --silent --show-error --header "Authorization: Bearer $TOKEN" \
		--header "Accept: application/vnd.github+json" "$@" || {
		echo '::error::Cannot comment on the pull request. The job needs the permission "pull-requests: write".' >&2
		return 1
	}
}

# Anyone can post a comment that looks like mcpm's, so the author counts too.
for ((page = 1; ; page++)); do
	comments=$(api "$issues/$NUMBER/comments?per_page=$page_size&page=$page")
	id=$(jq --arg signature "$signature" 'first(.[] | select(.user.login == "github-actions[bot]")
		| select(.body | startswith("<!-- mcpm plan -->") and endswith($signature)) | .id)' <<<"$comments")
	[[ -z $id && $(jq length <<<"$comments") == "$page_size" ]] || break
done

send() {
	jq --raw-input --slurp --arg signature "$signature" '{body: (. + "\n" + $signature)}' "$COMMENT" |
		api --request "$1" --header "Content-Type: application/json" --data-binary @- --output /dev/null "$2"
}

# A pull request that has never changed the stack gets no comment.
if [[ -n $id ]]; then
	send PATCH "$issues/comments/$id"
elif [[ $PLAN_STATUS != 0 ]]; then
	send POST "$issues/$NUMBER/comments"
fi
