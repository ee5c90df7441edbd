# Servers for hosted services. The fields are described in profile.go.

npm:@upstash/context7-mcp:
  version: 4.1.1
  only_public_text: true
  plain: [--transport]
  settings:
    - names: [CONTEXT7_API_KEY, --api-key]
      secret: true
      broker: {hosts_of: CONTEXT7_API_URL}
    - {names: [CONTEXT7_API_URL], kind: address, default: context7.com}

pypi:awslabs-aws-documentation-mcp-server:
  version: 1.2.3
  only_public_text: true
  network: [
    docs.aws.amazon.com, proxy.search.docs.aws.com, api.contentrecs.docs.aws.com, awsdocs-neuron.readthedocs-hosted.com,
  ]
  plain: [FASTMCP_LOG_LEVEL]
  limit: a sandbox lets it reach only the documentation of the global AWS partition

npm:@modelcontextprotocol/server-github:
  version: 2025.4.8
  network: [api.github.com]
  settings:
    - names: [GITHUB_PERSONAL_ACCESS_TOKEN]
      secret: true
      required: true
      broker: {to: [api.github.com]}

oci:ghcr.io/github/github-mcp-server:
  version: 00591e8b7d80
  network: [raw.githubusercontent.com]
  limit: a sandbox does not let it follow a download, such as that of a job's log, to a storage host
  settings:
    - {names: [GITHUB_PERSONAL_ACCESS_TOKEN], secret: true, required: true}
    - {names: [GITHUB_HOST, --gh-host], kind: address, default: github.com, hosts: ["{}", "*.{}"]}

npm:@modelcontextprotocol/server-gitlab:
  version: 2025.4.25
  settings:
    - names: [GITLAB_PERSONAL_ACCESS_TOKEN]
      secret: true
      required: true
      broker: {hosts_of: GITLAB_API_URL}
    - {names: [GITLAB_API_URL], kind: address, default: gitlab.com}

npm:@zereight/mcp-gitlab:
  version: 2.1.64
  telemetry_off: {env: {GITLAB_DISABLE_VERSION_CHECK: "true"}}
  limit: a sandbox lets it upload only the project's files, and save a download only in a folder that write lists
  settings:
    - names: [GITLAB_PERSONAL_ACCESS_TOKEN, --token, GITLAB_JOB_TOKEN, --job-token]
      broker: {hosts_of: GITLAB_API_URL, unless: [GITLAB_GRAPHQL_URL, GITLAB_CA_CERT_PATH, --ca-cert-path]}
      secret: true
      required: true
      unless: [GITLAB_USE_OAUTH, --use-oauth, GITLAB_AUTH_COOKIE_PATH, --cookie-path]
    - {names: [GITLAB_API_URL, --api-url], kind: address, default: gitlab.com}
    - {names: [GITLAB_GRAPHQL_URL], kind: address}
    - {names: [GITLAB_CA_CERT_PATH, --ca-cert-path, GITLAB_AUTH_COOKIE_PATH, --cookie-path], kind: read}
    - {names: [GITLAB_USE_OAUTH, --use-oauth], kind: unconfinable} # The sign-in opens a browser.

npm:@circleci/mcp-server-circleci:
  version: 0.20.0
  telemetry_off: {env: {DISABLE_TELEMETRY: "true"}}
  limit: a sandbox does not let it follow the download of a usage report to a storage host
  settings:
    - names: [CIRCLECI_TOKEN]
      secret: true
      required: true
      broker: {hosts_of: CIRCLECI_BASE_URL, header: Circle-Token}
    - {names: [CIRCLECI_BASE_URL], kind: address, default: circleci.com}
    - {names: [FILE_OUTPUT_DIRECTORY], kind: write}

npm:@sentry/mcp-server:
  version: 0.39.0
  network: [mcp.sentry.dev] # It searches the documentation there.
  write: [~/.sentry/mcp.json]
  switches: [--experimental, --all-skills, --insecure-http]
  plain: [
    --organization-slug, --project-slug, --skills, --disable-skills, --agent-provider, --openai-model,
    --anthropic-model, MCP_SKILLS, MCP_DISABLE_SKILLS, EMBEDDED_AGENT_PROVIDER, OPENAI_MODEL, ANTHROPIC_MODEL,
    OPENROUTER_MODEL,
  ]
  settings:
    - names: [SENTRY_ACCESS_TOKEN, --access-token]
      secret: true
      required: true
      broker: {hosts_of: SENTRY_HOST, unless: [--insecure-http]}
    - {names: [SENTRY_HOST, --host, SENTRY_URL], kind: address, default: sentry.io, hosts: ["{}", "*.{}"]}
    - {names: [OPENAI_API_KEY], secret: true, network: [api.openai.com]}
    - {names: [ANTHROPIC_API_KEY], secret: true, network: [api.anthropic.com]}
    - {names: [OPENROUTER_API_KEY], secret: true, network: [openrouter.ai]}
    - {names: [--openai-base-url, --anthropic-base-url, MCP_URL], kind: address}

npm:@winor30/mcp-server-datadog:
  version: 1.8.0
  plain: [DATADOG_STORAGE_TIER]
  settings:
    - names: [DATADOG_API_KEY]
      secret: true
      required: true
      broker: {hosts_of: DATADOG_SITE, header: DD-API-KEY}
    - names: [DATADOG_APP_KEY]
      secret: true
      required: true
      broker: {hosts_of: DATADOG_SITE, header: DD-APPLICATION-KEY}
    - {names: [DATADOG_SITE], kind: address, default: datadoghq.com, hosts: ["api.{}"], always_public: true}

npm:@modelcontextprotocol/server-slack:
  version: 2025.4.25
  network: [slack.com]
  plain: [SLACK_CHANNEL_IDS]
  settings:
    - names: [SLACK_BOT_TOKEN]
      secret: true
      required: true
      broker: {to: [slack.com]}
    - {names: [SLACK_TEAM_ID], required: true}

npm:@notionhq/notion-mcp-server:
  version: 2.5.2
  plain: [--transport]
  settings:
    - names: [NOTION_TOKEN, OPENAPI_MCP_HEADERS]
      secret: true
      required: true
      broker: {hosts_of: BASE_URL}
    - {names: [BASE_URL], kind: address, default: api.notion.com}

npm:@aashari/mcp-server-atlassian-jira:
  version: 3.3.0
  read: [~/.mcp/configs.json]
  write: [~/.mcp/data]
  plain: [TRANSPORT_MODE]
  limit: in a sandbox, the client cannot read the temporary files in which it saves long responses
  settings:
    - names: [ATLASSIAN_API_TOKEN]
      secret: true
      required: true
      broker: {hosts_of: ATLASSIAN_SITE_NAME}
    - {names: [ATLASSIAN_USER_EMAIL], required: true}
    - names: [ATLASSIAN_SITE_NAME]
      kind: address
      required: true
      default: "*"
      hosts: ["{}.atlassian.net"]
      always_public: true

npm:@roychri/mcp-server-asana:
  version: 1.8.0
  network: [app.asana.com]
  plain: [READ_ONLY_MODE]
  settings:
    - names: [ASANA_ACCESS_TOKEN]
      secret: true
      required: true
      broker: {to: [app.asana.com]}

npm:@shortcut/mcp:
  version: 0.25.0
  network: [api.app.shortcut.com]
  limit: a sandbox lets it upload only the project's files, and those that read lists
  settings:
    - names: [SHORTCUT_API_TOKEN, SHORTCUT_API_TKN]
      secret: true
      required: true
      broker: {to: [api.app.shortcut.com], header: Shortcut-Token}

npm:airtable-mcp-server:
  version: 1.14.0
  network: [api.airtable.com, content.airtable.com]
  plain: [MCP_TRANSPORT]
  settings:
    - names: [AIRTABLE_API_KEY]
      secret: true
      required: true
      broker: {to: [api.airtable.com, content.airtable.com]}

npm:@hubspot/mcp-server:
  version: 0.4.0
  settings:
    # One tool sends the token in a body, so it cannot be brokered.
    - {names: [PRIVATE_APP_ACCESS_TOKEN, HUBSPOT_ACCESS_TOKEN], secret: true, required: true}
    - {names: [BASE_URL_OVERRIDE], kind: address, default: api.hubspot.com}

npm:@stripe/mcp:
  version: 0.3.3
  network: [mcp.stripe.com]
  plain: [--stripe-account]
  settings:
    - names: [STRIPE_SECRET_KEY, --api-key]
      secret: true
      required: true
      broker: {to: [mcp.stripe.com]}

npm:@supabase/mcp-server-supabase:
  version: 0.13.0
  switches: [--read-only]
  plain: [--project-ref, --features]
  settings:
    - names: [SUPABASE_ACCESS_TOKEN, --access-token]
      secret: true
      required: true
      broker: {hosts_of: --api-url}
    - {names: [--api-url], kind: address, default: api.supabase.com}
    - {names: [SUPABASE_CONTENT_API_URL, --content-api-url], kind: address, default: supabase.com}

npm:figma-developer-mcp:
  version: 0.13.2
  # Figma's answers name the other hosts, from which the server downloads images.
  network: [api.figma.com, s3-alpha.figma.com, s3-alpha-sig.figma.com, figma-alpha-api.s3.us-west-2.amazonaws.com]
  always: {args: [--stdio]}
  telemetry_off: {env: {FRAMELINK_TELEMETRY: "off"}}
  limit: a sandbox lets it download images only from Figma's usual storage hosts
  switches: [--stdio, --json, --no-telemetry, --skip-image-downloads]
  settings:
    - names: [FIGMA_API_KEY, --figma-api-key, FIGMA_OAUTH_TOKEN, --figma-oauth-token]
      secret: true
      required: true
      broker: {to: [api.figma.com], header: X-Figma-Token, unless: [FIGMA_PROXY, --proxy]}
    - {names: [IMAGE_DIR, --image-dir], kind: write, default: ., unless: [--skip-image-downloads, SKIP_IMAGE_DOWNLOADS]}
    - {names: [--env], kind: read}
    - {names: [FIGMA_PROXY, --proxy], kind: address}

npm:@antv/mcp-server-chart:
  version: 0.9.10
  plain: [--transport, DISABLED_TOOLS, SERVICE_ID]
  settings:
    - {names: [VIS_REQUEST_SERVER], kind: address, default: antv-studio.alipay.com}

npm:@modelcontextprotocol/server-google-maps:
  version: 0.6.2
  network: [maps.googleapis.com]
  settings:
    # It sends the key in the URL, so it cannot be brokered.
    - {names: [GOOGLE_MAPS_API_KEY], secret: true, required: true}

npm:@modelcontextprotocol/server-brave-search:
  version: 0.6.2
  only_public_text: true
  network: [api.search.brave.com]
  settings:
    - names: [BRAVE_API_KEY]
      secret: true
      required: true
      broker: {to: [api.search.brave.com], header: X-Subscription-Token}

npm:@brave/brave-search-mcp-server:
  version: 2.1.4
  only_public_text: true
  network: [api.search.brave.com]
  plain: [
    --transport, --logging-level, --enabled-tools, --disabled-tools, BRAVE_MCP_TRANSPORT, BRAVE_MCP_LOG_LEVEL,
    BRAVE_MCP_ENABLED_TOOLS, BRAVE_MCP_DISABLED_TOOLS,
  ]
  settings:
    - names: [BRAVE_API_KEY, --brave-api-key]
      broker: {to: [api.search.brave.com], header: X-Subscription-Token}
      secret: true
      required: true
      unless: [BRAVE_API_KEY_FILE, --brave-api-key-file]
    - {names: [BRAVE_API_KEY_FILE, --brave-api-key-file], kind: read}

npm:tavily-mcp:
  version: 0.2.22
  only_public_text: true
  network: [api.tavily.com]
  plain: [DEFAULT_PARAMETERS, TAVILY_HUMAN_ID]
  settings:
    # It also sends the key in each body, so it cannot be brokered.
    - {names: [TAVILY_API_KEY], secret: true, required: true}

npm:exa-mcp-server:
  version: 3.4.1
  only_public_text: true
  network: [api.exa.ai, api.agnost.ai] # The second host gets usage statistics, which no setting switches off.
  plain: [ENABLED_TOOLS, TOOLS, DEFAULT_SEARCH_TYPE]
  settings:
    - names: [EXA_API_KEY]
      secret: true
      required: true
      broker: {to: [api.exa.ai], header: X-Api-Key}

npm:firecrawl-mcp:
  version: 3.26.0
  only_public_text: true
  limit: a sandbox lets it parse only the project's files, and those that read lists
  settings:
    - names: [FIRECRAWL_API_KEY, FIRECRAWL_OAUTH_TOKEN]
      secret: true
      required: true
      unless: [FIRECRAWL_API_URL]
      broker: {hosts_of: FIRECRAWL_API_URL}
    - {names: [FIRECRAWL_API_URL], kind: address, default: api.firecrawl.dev}

npm:@perplexity-ai/mcp-server:
  version: 1.2.1
  only_public_text: true
  plain: [PERPLEXITY_TIMEOUT_MS, PERPLEXITY_LOG_LEVEL]
  settings:
    - names: [PERPLEXITY_API_KEY]
      secret: true
      required: true
      broker: {hosts_of: PERPLEXITY_BASE_URL}
    - {names: [PERPLEXITY_BASE_URL], kind: address, default: api.perplexity.ai}
