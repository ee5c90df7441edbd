# Copy .github/actions/mcpm from mcpm's archive too, and fill in url and sha256.
# The lines with stop-commands keep the runner from obeying text that a server wrote.
name: mcpm review
on: pull_request
permissions:
  actions: read
  contents: read
  pull-requests: write
  security-events: write
concurrency:
  group: mcpm-review-${{ github.event.number }}
  cancel-in-progress: true
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: ./.github/actions/mcpm
        with:
          url: https://example.com/mcpm_VERSION_linux_amd64.tar.gz
          sha256: DIGEST
          review: true
          # Make this true if the repository is private and has code scanning.
          sarif: ${{ !github.event.repository.private }}
      # This runs the servers, in a sandbox, so it comes last and gets no token.
      - name: Prove the lock and the tools again
        run: |
          exec 2>&1 && echo "::stop-commands::$(openssl rand -hex 16)"
          mcpm verify --probe
