version: "2"

run:
  build-tags: [faults, real]
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - exhaustive
    - gocritic
    - gocyclo
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    depguard:
      rules:
        spec:
          files: ["**/spec/**"]
          list-mode: lax
          allow: [mcpm/spec]
          deny: [{ pkg: mcpm, desc: spec imports nothing of ours }]
        providers:
          files: ["**/providers/**", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/providers]
          deny: [{ pkg: mcpm, desc: providers imports only spec }]
        guard:
          files: ["**/guard/**", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/guard]
          deny: [{ pkg: mcpm, desc: guard imports only spec }]
        plan:
          files: ["**/plan/**", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/providers, mcpm/guard, mcpm/plan]
          deny: [{ pkg: mcpm, desc: "plan imports only spec, providers and guard" }]
        product:
          files: ["!**/testscripts/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: mcpm/testscripts, desc: fixtures are for tests }]
    errcheck:
      # Printing to a terminal and closing what was only read have no useful failure.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (*os.File).Close
        - (*os.Root).Close
    exhaustive:
      default-signifies-exhaustive: true
    gocyclo:
      min-complexity: 18
    nolintlint:
      require-explanation: true
      require-specific: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [mcpm]
