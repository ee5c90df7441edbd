# Goose settings
GOOSE_MODE: approve
extensions:
  wiki: {type: stdio, name: wiki, cmd: wiki-mcp, enabled: true}

  # Read-only replica.
  db:
    type: stdio
    name: db
    cmd: 'replica-mcp'  # from the data team
    args:
      - --ro
    enabled: true
theme: plain
