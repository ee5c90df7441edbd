version: "2"

run:
  build-tags: [faults, real, wine]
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
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # This is the import table of docs/contributing/architecture.md. A path that ends in $ is one package, and any other
    # stands for its whole folder.
    depguard:
      rules:
        spec:
          files: ["${base-path}/spec/**"]
          list-mode: lax
          allow: [mcpm/spec]
          deny: [{ pkg: mcpm, desc: "spec imports nothing else of ours" }]
        providers:
          files: ["${base-path}/providers/**", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/providers]
          deny: [{ pkg: mcpm, desc: "a provider imports only spec and other providers" }]
        container:
          files: ["${base-path}/providers/container/**", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/providers/disk, mcpm/providers/variables]
          deny: [{ pkg: mcpm, desc: "running an image needs no registry client" }]
        guard:
          files: ["${base-path}/guard/**", "!${base-path}/guard/launch/**", "!${base-path}/guard/grants/**", "!${base-path}/guard/local/**", "!${base-path}/guard/permit/**", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/guard, mcpm/providers/process]
          deny: [{ pkg: mcpm, desc: "the guard reaches storage only through its interfaces" }]
        launch:
          files: ["${base-path}/guard/launch/**", "${base-path}/guard/grants/**", "${base-path}/guard/local/**", "${base-path}/guard/permit/**", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/guard, mcpm/providers/state, mcpm/providers/store, mcpm/providers/secrets,
            mcpm/providers/disk, mcpm/providers/repo, mcpm/providers/managed, mcpm/providers/clients,
            mcpm/providers/container, mcpm/providers/variables, mcpm/providers/process]
          deny: [{ pkg: mcpm, desc: "a launch uses no planner and no registry client" }]
        plan:
          files: ["${base-path}/plan/**", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/providers, mcpm/guard, mcpm/plan]
          deny: [{ pkg: mcpm, desc: "planning does not depend on applying" }]
        change:
          files: ["${base-path}/plan/change/**", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/providers, mcpm/guard/pins, mcpm/plan/pinning, mcpm/plan/policy]
          deny: [{ pkg: mcpm, desc: "a change knows no kind and no engine" }]
        resource:
          files: ["${base-path}/plan/resource/**", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/providers, mcpm/guard, mcpm/plan/resource$, mcpm/plan/change, mcpm/plan/config,
            mcpm/plan/workspace, mcpm/plan/inventory, mcpm/plan/pinning, mcpm/plan/supply, mcpm/plan/policy,
            mcpm/plan/trust]
          deny: [{ pkg: mcpm, desc: "a kind imports neither the engine nor another kind" }]
        engine:
          files: ["${base-path}/plan/*.go", "!${base-path}/plan/kinds.go", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/providers, mcpm/guard/pins, mcpm/plan/resource$, mcpm/plan/change, mcpm/plan/config,
            mcpm/plan/workspace, mcpm/plan/pinning, mcpm/plan/supply, mcpm/plan/policy, mcpm/plan/trust]
          deny: [{ pkg: mcpm, desc: "only kinds.go names a kind" }]
        txn:
          files: ["${base-path}/apply/txn/**", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/plan/change, mcpm/plan/pinning, mcpm/providers/state, mcpm/providers/store,
            mcpm/providers/secrets, mcpm/providers/disk, mcpm/providers/repo, mcpm/providers/managed,
            mcpm/providers/clients, mcpm/providers/container, mcpm/providers/variables]
          deny: [{ pkg: mcpm, desc: "a transaction knows files, not kinds" }]
        capture:
          files: ["${base-path}/apply/capture/**", "${base-path}/apply/probe/**", "!$test"]
          list-mode: lax
          allow: [mcpm/spec, mcpm/providers, mcpm/guard, mcpm/plan, mcpm/apply/probe]
          deny: [{ pkg: mcpm, desc: "capturing does not depend on the workflow" }]
        profile:
          files: ["!${base-path}/plan/importer/**", "!${base-path}/apply/author/**"]
          list-mode: lax
          deny: [{ pkg: mcpm/plan/profile, desc: "only the commands that write a stack read a profile" }]
        product:
          files: ["!${base-path}/testscripts/**", "!$test"]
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
    lll:
      line-length: 120
      tab-width: 2
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A test keeps a recorded message on one line, as it is on the wire.
      - { linters: [lll], path: _test\.go, source: "`" }

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, localmodule]
