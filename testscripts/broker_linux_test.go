package testscripts

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/net/websocket"

	"mcpm/guard/confine"
	"mcpm/testscripts/ociregistry"
	"mcpm/testscripts/scratch"
	"mcpm/testscripts/standin"
)

const (
	firstToken  = "ghp_FakeValue4TheFirstRunOfTheTests00001"
	secondToken = "ghp_FakeValue4TheNextRunOfTheTests000002"
)

var buildWebClient = sync.OnceValue(func() error { return scratch.BuildFixture(bin, "webclient") })

// tokenService says whether a request has the valid token, and quotes what it got.
type tokenService struct {
	standin.Service
	valid atomic.Value
}

func startTokenService(t *testing.T) *tokenService {
	s := &tokenService{}
	s.valid.Store(firstToken)
	s.Service = standin.StartService(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		token := cmp.Or(password, r.Header.Get("X-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		switch {
		case token != s.valid.Load():
			http.Error(w, "refused "+token, http.StatusUnauthorized)
		case r.URL.Path == "/socket":
			websocket.Server{Handler: func(conn *websocket.Conn) {
				var text string
				if websocket.Message.Receive(conn, &text) == nil {
					_ = websocket.Message.Send(conn, text+" accepted "+token)
				}
			}}.ServeHTTP(w, r)
		default:
			fmt.Fprintln(w, "accepted", token)
		}
	}))
	t.Cleanup(s.Close)
	return s
}

// applyBrokered applies a server that runs a shell script, with a secret that is brokered to a service.
func (m *sandboxMachine) applyBrokered(service *tokenService, secret, script, network string) {
	m.t.Helper()
	m.Write(".company.pem", service.AuthorityPEM)
	m.Write("project/server.sh", script)
	m.Write("project/stack.hcl", fmt.Sprintf(`stack "demo" {}
secret "token" {
  hosts  = [%[1]q]
  header = "x-key"
  %[2]s
}
server "a" {
  command  = ["sh", "server.sh"]
  env      = { TOKEN = secret.token, URL = "https://%[1]s", SSL_CERT_FILE = "missing.pem" }
  pass_env = ["COPY"]
}
confine "box" {
  network = [%[1]q, %[3]s]
  read    = [%[4]q]
}`, service.Host, secret, network, bin))
	m.chownHome()
	apply := m.command("mcpm-faults", "apply", "--auto-approve")
	apply.Env = append(apply.Env, "NODE_EXTRA_CA_CERTS="+m.path(".company.pem"))
	if output, status := m.Run(apply); status != 0 {
		m.t.Fatalf("apply ended with status %d:\n%s", status, output)
	}
}

func (m *sandboxMachine) setToken(value string) {
	m.t.Helper()
	m.mustRun("sh", "-c", "echo "+value+" | mcpm-faults secret set token")
}

// brokeredClients writes to a file, since mcpm would redact the server's log.
const brokeredClients = `[ "$COPY" ] || exit 0
read -r request
exec 3>&1 >~/out 2>&1
curl() { /usr/bin/curl -sS "$@"; }
echo curl1 $(curl --http1.1 -H "Authorization: Bearer $TOKEN" $URL)
echo curl2 $(curl --http2 -w '%{http_version}' -H "X-Key: $TOKEN" $URL)
echo basic $(curl -u "me:$TOKEN" $URL)
echo go $(webclient $URL)
/usr/bin/python3 -c 'import os, urllib.request as r
request = r.Request(os.environ["URL"], headers={"Authorization": "Bearer " + os.environ["TOKEN"]})
print("python", r.urlopen(request).read().decode())'
node --experimental-websocket -e 'const {URL: url, TOKEN} = process.env, headers = {authorization: "Bearer " + TOKEN}
fetch(url, {headers}).then((r) => r.text()).then((text) => console.log("fetch", text))
const proxy = new URL(process.env.HTTPS_PROXY), absolute = {host: proxy.hostname, port: proxy.port, path: url, headers}
http.get(absolute, (reply) => reply.on("data", (text) => console.log("absolute " + text)))
const session = http2.connect(url)
session.request(headers).on("data", (text) => console.log("node2 " + text)).on("end", () => session.close())
const socket = new WebSocket(url.replace("https", "wss") + "/socket", {headers})
socket.onopen = () => socket.send("websocket")
socket.onmessage = ({data}) => { console.log(data); socket.close() }'
echo other $(curl -H "Authorization: Bearer $TOKEN" https://OTHER)
echo misplaced $(curl -H "X-Other: $TOKEN" $URL)
echo fronted $(curl -H "X-Key: $TOKEN" -H "Host: OTHER" $URL)
env; cat token.txt /proc/*/environ /proc/*/cmdline 2>&1 | grep -a ghp_; cat $NODE_EXTRA_CA_CERTS
echo '{"jsonrpc":"2.0","id":1,"result":{}}' >&3; cat
`

func TestBrokeredSecretWorksInOrdinaryPrograms(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		if err := buildWebClient(); err != nil {
			t.Fatal(err)
		}
		m, service, other := newSandboxMachine(t, k), startTokenService(t), startTokenService(t)
		service.AuthorityPEM += other.AuthorityPEM
		m.Write("project/token.txt", firstToken)
		m.applyBrokered(service, `command = ["cat", "token.txt"]`,
			strings.ReplaceAll(brokeredClients, "OTHER", other.Host), fmt.Sprintf(`%q, "*.invalid"`, other.Host))
		m.Env = append(m.Env, "COPY="+firstToken)
		s := m.start("a", "")
		s.try("", "")
		_ = s.input.Close()
		s.wait()
		log := s.log()

		files, _ := filepath.Glob(m.path(".local/*/mcpm/*/*/homes/a/out"))
		if len(files) != 1 {
			t.Fatalf("found %q as the server's output; its log is:\n%s", files, log)
		}
		data, _ := os.ReadFile(files[0])
		output := string(data)
		placeholder := regexp.MustCompile(`(?m)^TOKEN=(ghp_\w{36})$`).FindStringSubmatch(output)
		if placeholder == nil {
			t.Fatalf("the server has no placeholder in the token's shape:\n%s", output)
		}
		for _, want := range []string{
			"curl1 accepted @", "curl2 accepted @ 2", "basic accepted @", "go HTTP/2.0 accepted @", "python accepted @",
			"fetch accepted @", "node2 accepted @", "websocket accepted @", "other refused @", "misplaced refused",
			"absolute accepted @", "COPY=@", "its Host header names another host", "BEGIN CERTIFICATE",
		} {
			if !strings.Contains(output, strings.ReplaceAll(want, "@", placeholder[1])) {
				t.Errorf("the server's output lacks %q:\n%.1200s", want, output)
			}
		}
		if strings.Contains(output+log, firstToken) || strings.Contains(output, "PRIVATE KEY") {
			t.Errorf("the server has seen the value or a key:\n%s\n%s", output, log)
		}
		if status, _ := m.Run(m.command("mcpm-faults", "status")); !strings.Contains(status, "header X-Other") {
			t.Errorf("status does not say why a request got no secret:\n%s", status)
		}
		if left, _ := filepath.Glob(m.path(".local/*/mcpm/authorities/launch-*")); len(left) > 0 {
			t.Errorf("the run left %q behind", left)
		}
	})
}

// countingServer answers each attempt with the number of its answers so far, and the start of the service's reply.
const countingServer = `while read -r line; do
  case $line in *attempt*) ;; *) exit ;; esac
  count=$((count + 1))
  reply=$(/usr/bin/curl -sS -d body -H "Authorization: Bearer $TOKEN" $URL 2>&1 | tr -d '"\n' | sed 's/ghp_.*//')
  echo '{"jsonrpc":"2.0","id":1,"result":{"Why":"'"$count $reply"'"}}'
done`

func TestBrokeredSecretRotatesWithoutRestart(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		for _, source := range []string{"", `command = ["cat", "../token.txt"]`} {
			m, service := newSandboxMachine(t, k), startTokenService(t)
			m.Write("token.txt", firstToken)
			m.applyBrokered(service, source, countingServer, "")
			if source == "" {
				m.setToken(firstToken)
			}
			s := m.start("a", "")
			want := func(start string) {
				t.Helper()
				if _, got := s.try("", ""); !strings.HasPrefix(got, start) {
					t.Errorf("with the source %q, the server says %q, want %q\n%s", source, got, start, s.log())
				}
			}
			want("1 accepted")
			service.valid.Store(secondToken)
			if source == "" {
				m.setToken(secondToken)
				time.Sleep(1500 * time.Millisecond) // A session looks for a reason to restart once a second.
			} else {
				m.Write("token.txt", secondToken)
			}
			want("2 accepted")
		}
	})
}

func TestBrokerGoesThroughTheMachinesProxy(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		address, authority := startCompanyProxy(t)
		m.Write(".company.pem", authority)
		m.Write("project/probe.sh", `exec >&2
/usr/bin/curl -sSv -H "Authorization: $TOKEN" https://`+proxiedHost+` 2>&1 | grep -e issuer: -e reached -e verified`)
		m.Write("project/stack.hcl", fmt.Sprintf(`stack "demo" {}
secret "token" { hosts = [%[1]q] }
server "a" {
  command = ["sh", "probe.sh"]
  env     = { TOKEN = secret.token }
}
confine "box" { network = ["*", %[1]q] }`, proxiedHost))
		m.chownHome()
		m.setToken(firstToken)
		for authorities, want := range map[string]string{
			m.path(".company.pem"): "reached by tunnel", "": "the host's certificate cannot be verified",
		} {
			apply := m.command("mcpm-faults", "apply", "--auto-approve")
			apply.Env = append(apply.Env, "HTTPS_PROXY=http://me:fake%40word@"+address, "NO_PROXY=",
				"NODE_EXTRA_CA_CERTS="+authorities)
			m.Run(apply)
			output, _ := m.Run(m.command("mcpm-faults", "run", "demo/a"))
			if !strings.Contains(output, "issuer: CN=mcpm secret broker") || !strings.Contains(output, want) {
				t.Errorf("want the broker's certificate and %q, got:\n%s", want, output)
			}
		}
	})
}

func TestBrokeredSecretWorksInAnUnpackedImage(t *testing.T) {
	onKernels(t, []kernel{{level: confine.Namespaces}}, func(t *testing.T, k kernel) {
		m, service, registry := newSandboxMachine(t, k), startTokenService(t), ociregistry.Start(ociregistry.Options{})
		defer registry.Close()
		if err := buildWebClient(); err != nil {
			t.Fatal(err)
		}
		program, _ := os.ReadFile(filepath.Join(bin, "webclient")) // Without it, the server does not start.
		registry.Push("acme/box", "1.0.0", ociregistry.Image{
			Files: map[string]string{"server": string(program)}, Entrypoint: []string{"/server"},
		})
		m.Write(".company.pem", service.AuthorityPEM)
		m.Write("project/stack.hcl", fmt.Sprintf(`stack "demo" {}
secret "token" { hosts = [%[1]q] }
server "a" {
  source  = "oci:%[2]s/acme/box"
  version = "1.0.0"
  args    = ["https://%[1]s"]
  env     = { TOKEN = secret.token }
}
confine "box" { network = [%[1]q] }`, service.Host, registry.Host))
		m.Env = append(m.Env, "SSL_CERT_FILE="+m.path(".company.pem"))
		m.chownHome()
		m.setToken(firstToken)
		m.mustRun("mcpm-faults", "apply", "--auto-approve")
		if output := m.mustRun("mcpm-faults", "run", "demo/a"); !strings.Contains(output, "HTTP/2.0 accepted") ||
			strings.Contains(output, firstToken) {
			t.Errorf("want an accepted request from a server without the value, got:\n%s", output)
		}
	})
}

func TestNoServerReadsTheFileOfABrokeredSecret(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		m.Write("project/token.txt", firstToken)
		m.Write("project/probe.sh", `echo "read: $(tr a-z A-Z <token.txt)" >&2`)
		m.Write("project/stack.hcl", `stack "demo" {}
secret "token" {
  hosts   = ["api.example.com"]
  command = ["cat", "token.txt"]
}
server "other" { command = ["sh", "probe.sh"] }
server "granted" {
  command = ["sh", "probe.sh"]
  env     = { TOKEN = secret.token }
}
confine "box" { servers = [server.other] }
confine "wide" {
  servers = [server.granted]
  network = ["api.example.com"]
  read    = ["${path.root}/token.txt"]
}`)
		m.chownHome()
		applied, _ := m.Run(m.command("mcpm-faults", "apply", "--auto-approve"))
		for server, want := range map[string]string{"other": "read: \n", "granted": "which holds the value"} {
			output, _ := m.Run(m.command("mcpm-faults", "run", "demo/"+server))
			if !strings.Contains(output, want) || strings.Contains(applied+output, "FAKEVALUE") {
				t.Errorf("%s: want %q and no value, got:\n%s\n%s", server, want, applied, output)
			}
		}
	})
}
