# Copy .github/actions/mcpm from mcpm's archive too, and fill in url and sha256.
# The lines with stop-commands keep the runner from obeying text that a server wrote.
name: mcpm nightly
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  nightly:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/mcpm
        with:
          url: https://example.com/mcpm_VERSION_linux_amd64.tar.gz
          sha256: DIGEST
      - name: The lock and the client files match the stack
        run: |
          exec 2>&1 && echo "::stop-commands::$(openssl rand -hex 16)"
          mcpm plan --repo-only
      - name: No server is configured beside the stack
        if: ${{ !cancelled() }}
        run: |
          exec 2>&1 && echo "::stop-commands::$(openssl rand -hex 16)"
          mcpm inventory
      - name: No new advisory, pulled release, expired exception or changed tool
        if: ${{ !cancelled() }}
        run: |
          exec 2>&1 && echo "::stop-commands::$(openssl rand -hex 16)"
          status=0
          mcpm verify --probe --format json >"$RUNNER_TEMP/verify.json" || status=$?
          jq -r '.findings[] | "\(.severity) \(.rule): \(.message | @json)"' "$RUNNER_TEMP/verify.json"
          news='^(vulnerability|deprecated|yanked|deleted|tools-drift|waiver-expired|override-expired)$'
          jq -e --arg news "$news" 'all(.findings[]; .severity == "info" or (.rule | test($news) | not))' "$RUNNER_TEMP/verify.json" >/dev/null
          exit "$status"
