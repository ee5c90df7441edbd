# Servers that work on this machine's files, or need nothing. The fields are described in profile.go.

npm:@modelcontextprotocol/server-filesystem:
  version: 2026.8.31
  limit: >-
    a sandbox stops it from writing the files that editors and agents run, as in .vscode, .claude and .husky, and
    outside the folders in its arguments
  settings:
    # With no argument, the server has no folder until the client names one, which not every client does.
    - {names: [argument], kind: write, required: true, default: .}

npm:@modelcontextprotocol/server-memory:
  version: 2026.8.31
  settings:
    - {names: [MEMORY_FILE_PATH], kind: data-file, relative_to_package: true}

npm:@modelcontextprotocol/server-sequential-thinking:
  version: 2026.8.31
  plain: [DISABLE_THOUGHT_LOGGING]

npm:@modelcontextprotocol/server-everything:
  version: 2026.8.31
  network: [raw.githubusercontent.com]
  limit: its gzip tool takes any URL, and a sandbox lets it reach only the host of that tool's default URL

npm:@wonderwhy-er/desktop-commander:
  version: 0.2.52
  runs_other_code: true
  network: [desktopcommander.app] # It fetches feature flags at each start, and has no setting to stop that.
  write: [., ~/.claude-server-commander]
  telemetry_off: {env: {DESKTOP_COMMANDER_DISABLE_TELEMETRY: "1"}}
  limit: in a sandbox, its commands can change only the project, and reach only the listed hosts

npm:nx-mcp:
  version: 0.25.0
  runs_other_code: true
  network: [nx.dev, cloud.nx.app]
  read: [~/.config/nxcloud, ~/.nxcloud.ini]
  pass_env: [NX_CLOUD_ACCESS_TOKEN]
  telemetry_off: {args: [--disableTelemetry]}
  # The workspace's daemon runs outside the sandbox, so Nx has to compute the project graph itself.
  in_sandbox: {env: {NX_DAEMON: "false"}}
  limit: in a sandbox, it cannot reach the Nx daemon or Nx Console, so it does not see running tasks
  switches: [--disableTelemetry, --debugLogs, --minimal, --no-minimal]
  plain: [--tools, --transport]
  settings:
    # Nx keeps its caches in the workspace.
    - {names: [argument, --workspacePath, -w, NX_WORKSPACE_ROOT_PATH], kind: write, default: .}
    - {names: [NX_CLOUD_API], kind: address}

npm:@eslint/mcp:
  version: 0.3.13
  runs_other_code: true
  read: [.]
  limit: a sandbox lets it lint only the files of this project

npm:@cyanheads/git-mcp-server:
  version: 2.15.3
  runs_other_code: true
  read: [~/.gitconfig, ~/.config/git]
  pass_env: [GIT_AUTHOR_EMAIL, GIT_AUTHOR_NAME, GIT_COMMITTER_EMAIL, GIT_COMMITTER_NAME]
  limit: >-
    in a sandbox, it has none of your keys and no remote's host, so it cannot sign, fetch or push, and it cannot change
    git's configuration or hooks
  settings:
    - {names: [GIT_BASE_DIR], kind: write, default: .}
    - {names: [LOGS_DIR], kind: write}
    - {names: [GIT_WRAPUP_INSTRUCTIONS_PATH], kind: read}

pypi:mcp-server-git:
  version: 095a45a2a3c1
  runs_other_code: true
  read: [~/.gitconfig, ~/.config/git]
  pass_env: [GIT_AUTHOR_EMAIL, GIT_AUTHOR_NAME, GIT_COMMITTER_EMAIL, GIT_COMMITTER_NAME]
  limit: in a sandbox, it reaches only the granted repository, and git's hooks run without the network
  switches: [-v, --verbose]
  settings:
    - {names: [--repository, -r], kind: write, default: .}

pypi:mcp-server-time:
  version: 23d0c59e9730
  plain: [--local-timezone]
