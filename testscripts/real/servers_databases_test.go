//go:build real && linux

package real

const postgresURL = "postgresql://tester:fake-password@localhost:5432/postgres"

// databaseRows returns the servers that talk to a real database on a loopback port.
func databaseRows() []serverRow {
	const query = `select upper(name) as keeper from keepers`
	return []serverRow{{
		name: "postgres", source: "npm:@henkey/postgres-mcp-server@1.0.7", quick: true, prepare: startPostgres,
		uses:    "PostgreSQL",
		addArgs: []string{"--network", "localhost:5432"},
		secrets: map[string]string{"POSTGRES_CONNECTION_STRING": postgresURL},
		calls:   []rowCall{{"pg_execute_query", `{"operation":"select","query":"` + query + `"}`, "GRACE DARLING"}},
	}, {
		name: "postgres-reference", source: "npm:@modelcontextprotocol/server-postgres@0.6.2", prepare: startPostgres,
		uses:    "PostgreSQL",
		addArgs: []string{"--secret", "PGPASSWORD", "--", "postgresql://tester@localhost:5432/postgres"},
		secrets: map[string]string{"PGPASSWORD": "fake-password"},
		calls:   []rowCall{{"query", `{"sql":"` + query + `"}`, "GRACE DARLING"}},
	}, {
		name: "redis", source: "npm:@modelcontextprotocol/server-redis@2025.4.25", probed: true,
		uses:       "Redis",
		addArgs:    []string{"--", "redis://localhost:6379"},
		prepare:    func(m *userMachine) { m.startDaemon("6379", condaDir+"/bin/redis-server --bind 127.0.0.1 --dir ~") },
		calls:      []rowCall{{"set", `{"key":"keeper","value":"Grace Darling"}`, "Successfully set"}},
		laterCalls: []rowCall{{"get", `{"key":"keeper"}`, "Grace Darling"}},
	}, {
		name: "mongodb", source: "npm:mongodb-mcp-server@3.0.4",
		uses:    "MongoDB",
		addArgs: []string{"--network", "localhost:27017"},
		secrets: map[string]string{"MDB_MCP_CONNECTION_STRING": "mongodb://localhost:27017"},
		prepare: func(m *userMachine) {
			m.startDaemon("27017", "mkdir ~/mongodb; "+condaDir+"/bin/mongod --dbpath ~/mongodb --nounixsocket")
		},
		calls: []rowCall{{
			"insert-many", `{"connectionId":"preconfigured","database":"coast","collection":"keepers",
				"documents":[{"name":"Grace Darling"}]}`, "Inserted",
		}},
		laterCalls: []rowCall{
			{"find", `{"connectionId":"preconfigured","database":"coast","collection":"keepers"}`, "Grace Darling"},
		},
	}}
}

// startPostgres starts a new cluster that asks for a password, and has one table.
func startPostgres(m *userMachine) {
	m.Write("postgres.password", "fake-password")
	m.startDaemon("5432", `programs=$(ls -d /usr/lib/postgresql/*/bin | tail -1)
		$programs/initdb --no-sync --auth scram-sha-256 --pwfile ~/postgres.password ~/postgres
		echo "create table keepers as select 'Grace Darling' as name" | $programs/postgres --single -D ~/postgres postgres
		exec $programs/postgres -D ~/postgres -k ''`)
}
