# Fill in MCPM_URL and MCPM_SHA256.
.mcpm:
  image: node:24
  variables:
    GIT_DEPTH: "0"
    MCPM_URL: https://example.com/mcpm_VERSION_linux_amd64.tar.gz
    MCPM_SHA256: DIGEST
  before_script:
    - command -v jq >/dev/null || { apt-get update -qq && apt-get install -y -qq jq; }
    - work=$(mktemp -d) && export PATH="$work:$PATH"
    - command -v uv >/dev/null || { apt-get update -qq && apt-get install -y -qq pipx && PIPX_BIN_DIR="$work" pipx install uv==0.12.21; }
    - curl -fsSL "$MCPM_URL" -o "$work/archive"
    - echo "$MCPM_SHA256  $work/archive" | sha256sum --check
    - tar -xzf "$work/archive" -C "$work" --strip-components 1

mcpm-review:
  extends: .mcpm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - |
      status=0
      mcpm plan --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --repo-only || status=$?
      mcpm plan --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --repo-only --format markdown >"$work/comment.md" || true
    - |
      api() { curl -fsS -H "PRIVATE-TOKEN: $MCPM_COMMENT_TOKEN" "$@"; }
      notes="$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
      me=$(api "$CI_API_V4_URL/user" | jq .id)
      id=$(api "$notes?sort=asc&per_page=100" | jq --argjson me "$me" 'first(.[] | select(.author.id == $me and (.body | startswith("<!-- mcpm plan -->"))) | .id)')
      jq -Rs '{body: .}' "$work/comment.md" >"$work/body.json"
      if [ -n "$id" ]; then
        api -X PUT "$notes/$id" --json "@$work/body.json" -o /dev/null
      else
        api "$notes" --json "@$work/body.json" -o /dev/null
      fi
    - test "$status" = 0
    - mcpm verify --probe

mcpm-nightly:
  extends: .mcpm
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $MCPM_JOB == "nightly"
  script:
    - |
      status=0
      mcpm plan --repo-only || status=$?
      mcpm inventory || status=$?
      mcpm verify --probe --format json >"$work/verify.json" || status=$?
      jq -r '.findings[] | "\(.severity) \(.rule): \(.message | @json)"' "$work/verify.json"
      news='^(vulnerability|deprecated|yanked|deleted|tools-drift|waiver-expired|override-expired)$'
      jq -e --arg news "$news" 'all(.findings[]; .severity == "info" or (.rule | test($news) | not))' "$work/verify.json" >/dev/null
      test "$status" = 0

mcpm-upgrade:
  extends: .mcpm
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $MCPM_JOB == "upgrade"
  script:
    - mcpm lock --upgrade || { [ "$?" = 3 ] && ! git diff --quiet; }
    - |
      git add 'stack.lock.*'
      git diff --cached --quiet && exit 0
      git -c user.name=mcpm -c user.email=mcpm@example.invalid commit -m "Upgrade the MCP servers"
      git -c http.extraheader="Authorization: Basic $(printf 'mcpm:%s' "$MCPM_PROPOSER_TOKEN" | base64 -w0)" \
        push --force -o merge_request.create "$CI_PROJECT_URL.git" HEAD:refs/heads/mcpm-upgrade
