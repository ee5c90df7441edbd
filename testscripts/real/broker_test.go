//go:build real && linux

package real

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"mcpm/testscripts/scratch"
	"mcpm/testscripts/standin"
)

// brokerMachine has a service that takes one token, and the servers "brokered" and "holding", which run the same
// command in the same sandbox. They find the service in URL, and the token or its placeholder in TOKEN.
func brokerMachine(tb testing.TB, reply, readable string, command ...string) *scratch.Machine {
	service := standin.StartService(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+fakeToken {
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, reply) // A write fails only if the client has gone.
	}))
	tb.Cleanup(service.Close)
	m := scratch.New(tb, bin)
	m.Write(".company.pem", service.AuthorityPEM)
	m.Env = append(m.Env, "SSL_CERT_FILE="+filepath.Join(m.Home, ".company.pem"))
	for i, word := range command {
		command[i] = strconv.Quote(word)
	}
	stack := fmt.Sprintf(`stack "demo" {}
secret "brokered" { hosts = [%[1]q] }
secret "holding" {}
confine "box" {
  network = [%[1]q]
  read    = [%[2]q]
}
`, service.Host, readable)
	for _, name := range []string{"brokered", "holding"} {
		stack += fmt.Sprintf("server %q {\ncommand = [%s]\nenv = { TOKEN = secret.%[1]s, URL = \"https://%[3]s\" }\n}\n",
			name, strings.Join(command, ", "), service.Host)
	}
	m.Write("project/stack.hcl", stack)
	m.Mcpm("apply", "--auto-approve")
	set := "for name in brokered holding; do echo " + fakeToken + " | mcpm secret set $name; done"
	if output, status := m.Run(m.Command("sh", "-ec", set)); status != 0 {
		tb.Fatal(output)
	}
	return m
}

const pythonClients = `import json, os, sys
if "report" not in input(): sys.exit()
import httpx, requests
url, headers = os.environ["URL"], {"Authorization": "Bearer " + os.environ["TOKEN"]}
reply = httpx.Client(http2=True).get(url, headers=headers)
report = [requests.get(url, headers=headers).status_code, httpx.get(url, headers=headers).status_code,
          reply.status_code, reply.http_version, os.environ["TOKEN"].endswith("tester")]
print(json.dumps({"jsonrpc": "2.0", "id": 1, "result": report}))`

func TestRealBrokeredSecretWorksInPythonLibraries(t *testing.T) {
	programs := makeVariable(t, "MCPM_TEST_SERVER_PROGRAMS")
	m := brokerMachine(t, "{}", programs, filepath.Join(programs, "bin", "python3"), "-c", pythonClients)
	output := startAsking(t, m, "brokered")("report")
	if !strings.Contains(output, `[200, 200, 200, "HTTP/2", false]`) {
		t.Errorf("want three accepted requests from a server without the value, got:\n%s", output)
	}
}

// timingServer makes a request on an open connection for each call, and answers with its duration in nanoseconds.
const timingServer = `const {URL: url, TOKEN} = process.env, headers = {authorization: "Bearer " + TOKEN}
const session = process.argv[1] == "http2" && http2.connect(url), agent = new https.Agent({keepAlive: true})
readline.createInterface(process.stdin).on("close", process.exit).on("line", (line) => {
  if (!line.includes('"time"')) process.exit()
  const begun = process.hrtime.bigint()
  const finish = (body, status) => body.resume().on("end", () => status == 200 ?
    console.log('{"jsonrpc":"2.0","id":1,"result":' + (process.hrtime.bigint() - begun) + "}") : process.exit(1))
  if (session) session.request(headers).on("response", function (reply) { finish(this, reply[":status"]) })
  else https.get(url, {agent, headers}, (reply) => finish(reply, reply.statusCode))
})`

// The baseline is the same server in the same sandbox, holding the value.
func BenchmarkBrokeredRequest(b *testing.B) {
	for _, protocol := range []string{"http1", "http2"} {
		for _, size := range []int{1 << 10, 64 << 10, 1 << 20} {
			b.Run(fmt.Sprintf("%s/%dKiB", protocol, size>>10), func(b *testing.B) {
				const item = `{"id":48213,"title":"The lamp flickers at night","url":"https://example.com/issues/7"},`
				m := brokerMachine(b, strings.Repeat(item, size/len(item)), bin, "node", "-e", timingServer, protocol)
				sideBySide(b, "holding", timeOfRequest(b, m, "brokered"), timeOfRequest(b, m, "holding"))
			})
		}
	}
}

// startAsking starts a server, and returns a function that sends it a request and returns its answer.
func startAsking(tb testing.TB, m *scratch.Machine, server string) func(method string) string {
	command := m.Command("mcpm", "run", "demo/"+server)
	command.Stderr = os.Stderr
	input, _ := command.StdinPipe() // Start reports any failure.
	pipe, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _, _ = input.Close(), command.Wait() })
	output := bufio.NewReader(pipe)
	return func(method string) string {
		fmt.Fprintf(input, `{"jsonrpc":"2.0","id":1,"method":%q}`+"\n", method)
		line, _ := output.ReadString('\n') // The caller finds an empty answer wrong.
		return line
	}
}

func timeOfRequest(b *testing.B, m *scratch.Machine, server string) func() time.Duration {
	ask := startAsking(b, m, server)
	return func() (duration time.Duration) {
		line := ask("time")
		if _, err := fmt.Sscanf(line, `{"jsonrpc":"2.0","id":1,"result":%d}`, &duration); err != nil {
			b.Fatalf("the server answered %q", line)
		}
		return duration
	}
}
