package testscripts

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"math/big"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// proxiedHost is reserved for documentation. It is an address and not a name, so that no test asks a DNS server.
const proxiedHost = "203.0.113.7"

// startCompanyProxy starts a proxy that wants the password "fake@word", allows tunnels only to port 443, and answers
// every request itself. It returns its address, and the PEM text of its certificate and key.
func startCompanyProxy(t *testing.T) (address, authority string) {
	public, private, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour), IPAddresses: []net.IP{net.ParseIP(proxiedHost)},
		IsCA: true, BasicConstraintsValid: true, Subject: pkix.Name{CommonName: "Company"},
	}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		t.Fatal(err)
	}
	secure := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "reached by tunnel")
	}))
	secure.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: private}}}
	secure.StartTLS()
	t.Cleanup(secure.Close)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic bWU6ZmFrZUB3b3Jk":
			w.WriteHeader(http.StatusProxyAuthRequired)
		case r.Method != http.MethodConnect:
			fmt.Fprint(w, "reached ", r.URL)
		case r.Host != proxiedHost+":443":
			w.WriteHeader(http.StatusForbidden)
		default:
			inside, _, _ := http.NewResponseController(w).Hijack()
			defer func() { _ = inside.Close() }()
			outside, _ := net.Dial("tcp", secure.Listener.Addr().String())
			defer func() { _ = outside.Close() }()
			fmt.Fprint(inside, "HTTP/1.1 200 OK\r\n\r\n")
			go func() { _, _ = io.Copy(inside, outside) }()
			_, _ = io.Copy(outside, inside)
		}
	}))
	t.Cleanup(proxy.Close)
	return proxy.Listener.Addr().String(),
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})) +
			string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}))
}

const proxyProbes = `exec >&2
node -e 'fetch("https://203.0.113.7").then((r) => r.text()).then((text) => console.log("node", text))'
/usr/bin/python3 -c 'import urllib.request as r; print("python", r.urlopen("https://203.0.113.7").read().decode())'
echo curl "$(/usr/bin/curl -sS --noproxy '*' https://203.0.113.7)"
echo plain "$(/usr/bin/curl -sS --noproxy '*' -H 'Host: other.test' http://203.0.113.7/a)"
env; cat "$SSL_CERT_FILE" ~/.pki/nssdb/*
`

func TestSandboxGoesThroughTheMachinesProxy(t *testing.T) {
	onEachSandboxLevel(t, func(t *testing.T, k kernel) {
		m := newSandboxMachine(t, k)
		address, authority := startCompanyProxy(t)
		m.Write(".company.pem", authority)
		m.Write(".pki/nssdb/cert9.db", "the browser's certificates")
		m.Write(".pki/nssdb/key4.db", "PRIVATE KEY")
		m.Write("project/probe.sh", proxyProbes)
		m.Write("project/stack.hcl", fmt.Sprintf(`stack "demo" {}
server "a" { command = ["sh", "probe.sh"] }
confine "box" { network = [%q] }`, proxiedHost))
		m.chownHome()
		applyAndRun := func(password string) string {
			apply := m.command("mcpm-faults", "apply", "--auto-approve")
			apply.Env = append(apply.Env, "HTTPS_PROXY=http://me:"+password+"@"+address, "NO_PROXY=",
				"NODE_EXTRA_CA_CERTS="+m.path(".company.pem"))
			if output, status := m.Run(apply); status != 0 || strings.Contains(output, password) {
				t.Fatalf("apply ended with status %d, or showed the password:\n%s", status, output)
			}
			// This environment has neither variable, like that of a desktop app.
			output, _ := m.Run(m.command("mcpm-faults", "run", "demo/a"))
			return output
		}

		applyAndRun("expired")
		if status, _ := m.Run(m.command("mcpm-faults", "status")); !strings.Contains(status, "did not accept the sign-in") {
			t.Errorf("with a wrong password, status says:\n%s", status)
		}
		output := applyAndRun("fake%40word")
		for text, want := range map[string]bool{
			"node reached by tunnel": true, "python reached by tunnel": true, "curl reached by tunnel": true,
			"plain reached http://203.0.113.7/a": true, "BEGIN CERTIFICATE": true,
			"the browser's certificates": true, "PRIVATE KEY": false, "fake%40word": false,
		} {
			if strings.Contains(output, text) != want {
				t.Errorf("the output has %q: %t, want %t:\n%.2000s", text, !want, want, output)
			}
		}
	})
}
