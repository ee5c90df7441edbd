# Servers for databases. The fields are described in profile.go.

npm:@modelcontextprotocol/server-postgres:
  version: 0.6.2
  read: [~/.pgpass]
  plain: [PGUSER, PGDATABASE, PGSSLMODE, PGAPPNAME]
  settings:
    - {names: [argument], kind: address, secret: true, required: true, secret_flag: DATABASE_URL, port_from: PGPORT}
    - {names: [PGPASSWORD], secret: true}
    - {names: [PGPASSFILE], kind: read}

npm:@henkey/postgres-mcp-server:
  version: 1.0.7
  read: [~/.pgpass]
  limit: a call can name any database, and a sandbox lets it reach only the listed hosts
  settings:
    - {names: [POSTGRES_CONNECTION_STRING, --connection-string, -cs], kind: address, secret: true, required: true}
    - {names: [--tools-config, -tc], kind: read}
    - {names: [POSTGRES_MCP_WORKSPACE_DIR], kind: write}
    - {names: [POSTGRES_MCP_AUDIT_FILE], kind: data-file}

pypi:postgres-mcp:
  version: 0.3.0
  read: [~/.pgpass, ~/.postgresql]
  plain: [--access-mode, --transport, PGUSER, PGDATABASE, PGSSLMODE, PGAPPNAME]
  settings:
    - {names: [DATABASE_URI, argument], kind: address, secret: true, required: true, port_from: PGPORT}
    - {names: [PGPASSWORD], secret: true}

npm:@benborla29/mcp-server-mysql:
  version: 2.0.9
  plain: [
    MYSQL_USER, MYSQL_DB, MYSQL_SSL, MYSQL_SSL_REJECT_UNAUTHORIZED, MYSQL_TIMEZONE, MYSQL_DATE_STRINGS,
    MYSQL_BIG_NUMBER_STRINGS, MYSQL_CONNECT_TIMEOUT, MYSQL_QUEUE_LIMIT, MYSQL_DISABLE_READ_ONLY_TRANSACTIONS,
    ALLOW_INSERT_OPERATION, ALLOW_UPDATE_OPERATION, ALLOW_DELETE_OPERATION, ALLOW_DDL_OPERATION, MULTI_DB_WRITE_MODE,
    SCHEMA_INSERT_PERMISSIONS, SCHEMA_UPDATE_PERMISSIONS, SCHEMA_DELETE_PERMISSIONS, SCHEMA_DDL_PERMISSIONS,
    ENABLE_LOGGING, ENABLE_PII_REDACTION,
  ]
  settings:
    - names: [MYSQL_HOST]
      kind: address
      default: 127.0.0.1
      port: 3306
      port_from: MYSQL_PORT
      unless: [MYSQL_SOCKET_PATH, MYSQL_CONNECTION_STRING]
    - {names: [MYSQL_CONNECTION_STRING], kind: address, secret: true}
    - {names: [MYSQL_SOCKET_PATH], kind: socket}
    - {names: [MYSQL_PASS], secret: true, required: true, unless: [MYSQL_CONNECTION_STRING]}
    - {names: [MYSQL_SSL_CA, MYSQL_SSL_CERT, MYSQL_SSL_KEY], kind: read}

npm:mongodb-mcp-server:
  version: 3.0.4
  network: [knowledge.mongodb.com]
  write: [~/.mongodb/mongodb-mcp]
  telemetry_off: {env: {MDB_MCP_TELEMETRY: disabled}}
  limit: >-
    a call can name any cluster, and a sandbox lets it reach only the listed hosts, such as "*.mongodb.net:27017" for
    Atlas
  switches: [--readOnly, --indexCheck, --dryRun]
  settings:
    - names: [MDB_MCP_CONNECTION_STRING, --connectionString, argument]
      kind: address
      secret: true
      required: true
      unless: [MDB_MCP_API_CLIENT_ID, --apiClientId]
    - {names: [MDB_MCP_API_CLIENT_ID, --apiClientId], secret: true, network: [cloud.mongodb.com, "*.mongodb.net:27017"]}
    - {names: [MDB_MCP_API_CLIENT_SECRET, --apiClientSecret], secret: true}
    - {names: [MDB_MCP_LOG_PATH, --logPath, MDB_MCP_EXPORTS_PATH, --exportsPath], kind: write}
    - {names: [MDB_MCP_ASSISTANT_BASE_URL, --assistantBaseUrl], kind: address}

npm:@modelcontextprotocol/server-redis:
  version: 2025.4.25
  settings:
    - {names: [argument], kind: address, secret: true, secret_flag: REDIS_URL, default: "redis://localhost:6379"}

pypi:mcp-server-sqlite:
  version: c080e56e4d92
  limit: a query can attach any file, and a sandbox lets it write only in its database's folder
  settings:
    - {names: [--db-path], kind: data-file, default: sqlite_mcp_server.db}
