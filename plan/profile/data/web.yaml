# Servers whose job is the open web. Only these may have "*" in network. The fields are described in profile.go.

npm:@playwright/mcp:
  version: 0.0.83
  runs_other_code: true
  network: ["*"]
  read: [~/.cache/ms-playwright] # Playwright's own builds of the browsers.
  write: [~/.cache/ms-playwright-mcp]
  # It needs no headless setting, as it shows a window only if DISPLAY is set.
  limit: &browser >-
    in a sandbox, its browser has no window, and reaches a local site only if network lists it, as in "localhost:3000"
  plain: [--allowed-origins, --blocked-origins, PLAYWRIGHT_MCP_ALLOWED_ORIGINS, PLAYWRIGHT_MCP_BLOCKED_ORIGINS]
  settings:
    - names: [--executable-path, PLAYWRIGHT_MCP_EXECUTABLE_PATH]
      kind: browser
      default: google-chrome
      unless: [--browser, PLAYWRIGHT_MCP_BROWSER, --cdp-endpoint, PLAYWRIGHT_MCP_CDP_ENDPOINT, --endpoint, --extension]
    # Results link to snapshots and screenshots in this folder, so the client must be able to read it.
    - {names: [PLAYWRIGHT_MCP_OUTPUT_DIR, --output-dir], kind: output, default: .playwright-mcp}
    - {names: [--user-data-dir, PLAYWRIGHT_MCP_USER_DATA_DIR], kind: write}
    - {names: [--storage-state, PLAYWRIGHT_MCP_STORAGE_STATE], kind: read}
    - {names: [--config, PLAYWRIGHT_MCP_CONFIG], kind: read}
    - {names: [--secrets, PLAYWRIGHT_MCP_SECRETS_FILE], kind: read}
    - {names: [--init-script, --init-page, PLAYWRIGHT_MCP_INIT_SCRIPT, PLAYWRIGHT_MCP_INIT_PAGE], kind: read}
    - {names: [--cdp-endpoint, PLAYWRIGHT_MCP_CDP_ENDPOINT, --endpoint], kind: address}
    - {names: [--proxy-server, PLAYWRIGHT_MCP_PROXY_SERVER], kind: address}
    - {names: [--extension, PLAYWRIGHT_MCP_EXTENSION, --sandbox], kind: unconfinable}

npm:chrome-devtools-mcp:
  version: 1.11.0
  network: ["*"]
  read: [~/.config/cd4a]
  write: [~/.cache/chrome-devtools-mcp]
  telemetry_off: {env: {CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS: "1", CHROME_DEVTOOLS_MCP_NO_USAGE_STATISTICS: "1"}}
  headless: {args: [--headless]}
  limit: *browser
  plain: [--allowed-url-pattern, --blocked-url-pattern]
  settings:
    - names: [--executable-path, -e]
      kind: browser
      default: google-chrome
      unless: [--channel, --browser-url, -u, --ws-endpoint, -w, --auto-connect]
    - {names: [--user-data-dir], kind: write}
    - {names: [--workspace, --filesystem-root], kind: write}
    - {names: [--log-file], kind: data-file}
    - {names: [--config], kind: read}
    - {names: [--browser-url, -u, --ws-endpoint, -w], kind: address}
    - {names: [--proxy-server], kind: address}
    - {names: [--auto-connect], kind: unconfinable}

npm:@modelcontextprotocol/server-puppeteer:
  version: 2025.5.12
  network: ["*"]
  read: [~/.cache/puppeteer]
  headless: {env: {PUPPETEER_LAUNCH_OPTIONS: '{"headless":true}'}}
  # Its Puppeteer is too old for the variable by which mcpm switches off Chromium's own sandbox, which cannot nest.
  # The pipe replaces a TCP port, on which a server cannot listen without user namespaces.
  in_sandbox:
    env: {ALLOW_DANGEROUS: "true", PUPPETEER_LAUNCH_OPTIONS: '{"headless":true,"pipe":true,"args":["--no-sandbox"]}'}
  limit: >-
    in a sandbox, its browser has no window, reaches a local site only if network lists it, and needs --no-sandbox,
    which also applies on a machine where the server starts unconfined
  settings:
    # Puppeteer looks only for the build that its install script downloads.
    - {names: [PUPPETEER_EXECUTABLE_PATH], kind: browser}

npm:mcp-searxng:
  version: 2.4.0
  only_public_text: true
  network: ["*"] # One of its tools reads any page.
  limit: &public a sandbox lets it read only public sites, and those that network lists
  settings:
    - {names: [SEARXNG_URL], kind: address, required: true}
    - {names: [AUTH_PASSWORD], secret: true}

pypi:mcp-server-fetch:
  version: 04942742cbab
  network: ["*"]
  limit: *public
  settings:
    - {names: [--proxy-url], kind: address}
