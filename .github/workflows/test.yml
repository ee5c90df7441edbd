name: test
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true
env:
  CGO_ENABLED: "0"
  GOFLAGS: -trimpath -tags=grpcnotrace
defaults:
  run:
    shell: bash
jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - uses: astral-sh/setup-uv@08807647e7069bb48b6ef5acd8ec9567f424441b # v8.1.0
        with:
          enable-cache: false
      - name: Allow the user namespaces that the sandbox's tests need
        if: runner.os == 'Linux'
        run: |
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
          sudo apt-get update -qq
          sudo apt-get install -y -qq bubblewrap
      - name: Self-test
        run: go run ./cmd/mcpm doctor --self-test
      - name: Unit tests
        if: ${{ !cancelled() }}
        run: |
          left_out=
          if [ "$RUNNER_OS" = Windows ]; then
            left_out=$(sed -n 's/^Test.*/^&$/p' testscripts/windows/left-out.list | paste -sd'|')
          fi
          go test -skip "$left_out" ./apply/... ./cmd/... ./guard/... ./plan/... ./providers/... ./spec/...
      # The scripts need a Unix system's programs.
      - name: End-to-end tests
        if: ${{ !cancelled() && runner.os != 'Windows' }}
        run: go test -timeout 40m ./testscripts/...
      - name: Lint
        if: ${{ !cancelled() && runner.os == 'Linux' }}
        run: make lint
