//go:build real && linux

package real

import (
	"os"
	"strings"
	"testing"
)

const fleetStack = `stack "demo" {}
client "cursor" {}
server "idle" { command = ["cat"] }
guard "default" { deny_tools = ["move_file"] }` + filesServer

const collectorConfig = `
receivers:
  otlp/plain:
    protocols:
      grpc: { endpoint: "127.0.0.1:14317" }
      http: { endpoint: "127.0.0.1:14318" }
  otlp/mutual:
    protocols:
      grpc:
        endpoint: "127.0.0.1:24317"
        tls: &tls { cert_file: cert.pem, key_file: key.pem, client_ca_file: cert.pem }
      http: { endpoint: "127.0.0.1:24318", tls: *tls }
exporters:
  file: { path: logs.json, flush_interval: 20ms }
service:
  pipelines:
    logs: { receivers: [otlp/plain, otlp/mutual], exporters: [file] }
`

// fleetScript starts the Collector only after a guard has logged an event, and then exports over every protocol.
const fleetScript = `set -e
cd ~
openssl req -x509 -newkey ed25519 -noenc -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
			-keyout key.pem -out cert.pem 2>/dev/null
await() { timeout 60 sh -c "until $1; do sleep 0.05; done"; }
enrol() {
	env MCPM_FLEET=on OTEL_RESOURCE_ATTRIBUTES="way=$1 $2" OTEL_EXPORTER_OTLP_PROTOCOL=$1 \
			OTEL_EXPORTER_OTLP_ENDPOINT=$2 $3 mcpm fleet
}
ask() { jq -rn --arg package "$1" -f who-runs.jq logs.json | sed "s/^/$2: /"; }

if enrol http/protobuf http://127.0.0.1:14318; then exit 1; fi
echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"move_file"}}' | mcpm run demo/idle
$COLLECTOR --config collector.yaml &
await 'ss -ltn | grep -c :.431 | grep -q 4'
await 'grep -qs tool-filtered logs.json'

mutual='OTEL_EXPORTER_OTLP_CERTIFICATE=cert.pem OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE=cert.pem'
mutual="$mutual OTEL_EXPORTER_OTLP_CLIENT_KEY=key.pem"
if enrol http/protobuf https://127.0.0.1:24318; then exit 1; fi
enrol http/json http://127.0.0.1:14318
enrol grpc 127.0.0.1:14317 OTEL_EXPORTER_OTLP_INSECURE=true
enrol http/protobuf https://127.0.0.1:24318 "$mutual OTEL_EXPORTER_OTLP_COMPRESSION=gzip"
enrol grpc https://127.0.0.1:24317 "$mutual OTEL_EXPORTER_OTLP_COMPRESSION=gzip"
await 'grep -q :24317 logs.json'
ask npm:zod@ before
ask npm:left-pad@ never

mcpm -C project status
mcpm -C project destroy --auto-approve
await 'grep -q mcpm.destroy logs.json && grep -q mcpm.drift logs.json'
ask npm:zod@ after
`

func TestRealCollector(t *testing.T) {
	page, err := os.ReadFile("../../docs/guides/fleet.md")
	if err != nil {
		t.Fatal(err)
	}
	_, query, _ := strings.Cut(string(page), "```jq\n")
	query, _, _ = strings.Cut(query, "```")

	m := onlineMachine(t)
	m.Write("who-runs.jq", query)
	m.Write("collector.yaml", collectorConfig)
	m.Write("story", fleetScript)
	m.Write("project/stack.hcl", fleetStack)
	m.Mcpm("apply", "--auto-approve")

	command := withoutNetwork(m, `PATH=$PATH:$CHECKERS sh ~/story`)
	command.Env = append(command.Env, "COLLECTOR="+os.Getenv("MCPM_TEST_COLLECTOR"),
		"CHECKERS="+os.Getenv("MCPM_TEST_CHECKERS"))
	output, status := m.Run(command)
	if status != 0 || strings.Count(output, "before: ") != 1 || !strings.Contains(output, "\tdemo\tnpm:zod@") ||
		strings.Contains(output, "never: ") || strings.Contains(output, "after: ") {
		t.Fatalf("exit status %d, and the query should find zod once, before the destroy:\n%s", status, output)
	}
	logs := m.Read("logs.json")
	for _, want := range []string{
		"http/protobuf http://", "http/json http://", "grpc 127", "http/protobuf https://", "grpc https://",
		`"eventName":"mcpm.guard"`, filesPackage + "@" + filesVersion,
	} {
		if !strings.Contains(logs, want) {
			t.Errorf("the Collector got nothing with %s", want)
		}
	}
	if strings.Contains(logs, m.Home) {
		t.Error("the Collector got a path")
	}
}
