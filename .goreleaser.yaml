# Run by "make dist", which first writes bin/share. Every time, owner and mode is
# fixed here, so that one commit and one Go give the same bytes anywhere.
version: 2
project_name: mcpm

snapshot:
  version_template: '{{ trimprefix .Env.VERSION "v" }}'

builds:
  - main: ./cmd/mcpm
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    env: [CGO_ENABLED=0]
    # Go's own stamp would change with any untracked file.
    flags: [-trimpath, -buildvcs=false, -tags=grpcnotrace]
    ldflags: ["-s -w -X main.releaseVersion=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    builds_info: { owner: root, group: root, mode: 0755, mtime: "{{ .CommitDate }}" }
    files:
      - src: LICENSE
        info: &plain { owner: root, group: root, mode: 0644, mtime: "{{ .CommitDate }}" }
      - { src: README.md, info: *plain }
      - { src: docs, info: *plain }
      - { src: .github/actions, info: *plain }
      - { src: bin/share, dst: share, info: *plain }

nfpms:
  - formats: [deb]
    description: Keeps the MCP servers of AI clients as a checked-in stack says they should be
    maintainer: mcpm
    license: Apache-2.0
    section: devel
    recommends: [ca-certificates, git]
    mtime: "{{ .CommitDate }}"
    contents:
      - src: LICENSE
        dst: /usr/share/doc/mcpm/copyright
        file_info: &packaged { mode: 0644, mtime: "{{ .CommitDate }}" }
      - { src: bin/share/man/man1/*.1, dst: /usr/share/man/man1/, file_info: *packaged }
      - { src: bin/share/bash-completion/completions/mcpm, dst: /usr/share/bash-completion/completions/mcpm, file_info: *packaged }
      - { src: bin/share/zsh/site-functions/_mcpm, dst: /usr/share/zsh/vendor-completions/_mcpm, file_info: *packaged }
      - { src: bin/share/fish/vendor_completions.d/mcpm.fish, dst: /usr/share/fish/vendor_completions.d/mcpm.fish, file_info: *packaged }

sboms:
  - artifacts: archive
    documents: ["{{ .ArtifactName }}.cdx.json"]
    cmd: sh
    # syft adds a time and a random number, and cannot read mcpm's own version.
    args:
      - -ec
      - |
        syft scan "{{ .ArtifactName }}" --quiet --source-name mcpm --source-version "{{ .Version }}" --output cyclonedx-json=raw.json
        jq 'del(.serialNumber, .metadata.timestamp) | (.components[] | select(.name == "mcpm")).version = .metadata.component.version' raw.json >"{{ .ArtifactName }}.cdx.json"
        rm raw.json
    env: [SYFT_CHECK_FOR_APP_UPDATE=false, SYFT_FILE_METADATA_SELECTION=none]

checksum:
  name_template: checksums.txt
