# Copy .github/actions/mcpm from mcpm's archive too, and fill in url and sha256.
# The lines with stop-commands keep the runner from obeying text that a server wrote.
name: mcpm upgrade
on:
  schedule:
    - cron: "43 4 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  upgrade:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/mcpm
        with:
          url: https://example.com/mcpm_VERSION_linux_amd64.tar.gz
          sha256: DIGEST
      # Text that the scan objects to is written with exit status 3, so that the pull request shows it.
      - name: Upgrade
        run: |
          exec 2>&1 && echo "::stop-commands::$(openssl rand -hex 16)"
          mcpm lock --upgrade || { [ "$?" = 3 ] && ! git diff --quiet; }
      # A pull request that the job's own token opens would start no review.
      - name: Propose it
        env:
          TOKEN: ${{ secrets.MCPM_PROPOSER_TOKEN }}
        run: |
          git add 'stack.lock.*'
          git diff --cached --quiet && exit 0
          git -c user.name=mcpm -c user.email=mcpm@example.invalid commit -m "Upgrade the MCP servers"
          git -c http.extraheader="Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 -w0)" push --force origin HEAD:refs/heads/mcpm-upgrade
          api() { curl -fsS -H "Authorization: Bearer $TOKEN" "$@"; }
          pulls="$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/pulls"
          api "$pulls?head=$GITHUB_REPOSITORY_OWNER:mcpm-upgrade" | jq -e 'length > 0' >/dev/null && exit 0
          jq -n --arg base "$GITHUB_REF_NAME" '{title: "Upgrade the MCP servers", head: "mcpm-upgrade", base: $base}' | api "$pulls" --json @- -o /dev/null
