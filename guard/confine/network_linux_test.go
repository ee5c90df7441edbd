package confine_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcpm/guard/confine"
	"mcpm/spec/host"
	"mcpm/spec/stack"
)

func serve(t *testing.T) (port string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "reached")
	}))
	t.Cleanup(server.Close)
	return server.URL[strings.LastIndex(server.URL, ":"):]
}

// loopbackProxy is an upstream proxy that joins every tunnel to one loopback server.
type loopbackProxy struct{ server string }

func (loopbackProxy) Proxies(address string) bool {
	return !strings.HasPrefix(address, "127.") && !strings.HasPrefix(address, "localhost:")
}

func (p loopbackProxy) Tunnel(context.Context, string) (net.Conn, error) {
	return net.Dial("tcp", p.server)
}

// allow gives a sandbox the patterns, and a proxy that answers for every host but localhost.
func allow(t *testing.T, sandbox *confine.Sandbox, patterns ...string) {
	sandbox.Upstream = loopbackProxy{"127.0.0.1" + serve(t)}
	for _, text := range patterns {
		sandbox.Network = append(sandbox.Network, must(host.Parse(text)))
	}
}

// collectRefusals returns a function that lists the sandbox's refusals so far, as "KIND TARGET".
func collectRefusals(sandbox *confine.Sandbox) func() []string {
	var mutex sync.Mutex
	var refusals []string
	sandbox.OnRefused = func(refusal confine.Refusal) {
		mutex.Lock()
		defer mutex.Unlock()
		refusals = append(refusals, string(refusal.Kind)+" "+refusal.Target)
	}
	return func() []string {
		mutex.Lock()
		defer mutex.Unlock()
		return slices.Compact(slices.Sorted(slices.Values(refusals)))
	}
}

func TestOnlyListedHostsAreReached(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox confine.Sandbox) {
		literal, named, unlisted := "127.0.0.1"+serve(t), "localhost"+serve(t), "127.0.0.1"+serve(t)
		allow(t, &sandbox, literal, named, "exact.test", "*.wild.test:8080")
		refusals := collectRefusals(&sandbox)
		expect(t, sandbox, map[string]bool{
			"get " + literal: true, "get " + named: true, "get exact.test": true, "get a.b.wild.test:8080": true,
			"proxy " + literal: true, "proxy exact.test": true, "proxy " + unlisted: false,
			"get " + unlisted: false, "get exact.test:81": false, "get other.test": false, "get 203.0.113.7": false,
		})
		want := []string{"host " + unlisted, "host 203.0.113.7:80", "host exact.test:81", "host other.test"}
		if got := refusals(); !slices.Equal(got, want) {
			t.Errorf("refusals = %q, want %q", got, want)
		}
	})
}

func TestAStarReachesEveryPublicHostAndPort(t *testing.T) {
	eachLevel(t, func(t *testing.T, level confine.Level) {
		sandbox := confine.Sandbox{Level: level, Tier: stack.Strict}
		allow(t, &sandbox, "*")
		expect(t, sandbox, map[string]bool{
			"get any.test": true, "get any.test:5432": true, "get 203.0.113.7:8080": true, "get [2001:db8::7]:8080": true,
			"get 127.0.0.1" + serve(t): false, "get localhost" + serve(t): false, "get 10.0.0.5": false,
		})
	})
}

// None of these programs uses a proxy variable here.
func TestRuntimesReachAWildcardHost(t *testing.T) {
	for path, args := range map[string][]string{
		"/usr/bin/node": {
			"--no-warnings", "-e", `net.connect(80, "a.wild.test").end("GET / HTTP/1.0\r\n\r\n").pipe(process.stdout)`,
		},
		"/usr/bin/python3": {
			"-c",
			`import http.client as h; c = h.HTTPConnection("a.wild.test"); c.request("GET", "/"); print(c.getresponse().read())`,
		},
		"/usr/bin/curl": {"-sS", "--noproxy", "*", "http://a.wild.test"},
	} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			if _, err := os.Stat(path); err != nil {
				t.Skip(err)
			}
			eachSandbox(t, func(t *testing.T, sandbox confine.Sandbox) {
				allow(t, &sandbox, "*.wild.test")
				if got := output(t, sandbox, confine.Command{Path: path, Args: args}); !strings.Contains(got, "reached") {
					t.Errorf("output = %q, want the server's answer", got)
				}
			})
		})
	}
}

func listenUnix(t *testing.T, paths ...string) {
	for _, path := range paths {
		listener := must(net.Listen("unix", path))
		t.Cleanup(func() { _ = listener.Close() })
	}
}

func TestUnixSocketsAreOwnOrGranted(t *testing.T) {
	eachSandbox(t, func(t *testing.T, sandbox confine.Sandbox) {
		at := enterTempTree(t, "w/a r/a elsewhere/a")
		listenUnix(t, "w/machine", "w/granted", "w/movable", "r/machine", "elsewhere/granted")
		sandbox.Read, sandbox.Write, sandbox.Protected = at("r"), at("w"), at("w/stack")
		for _, path := range at("w/granted elsewhere/granted") {
			sandbox.Sockets = append(sandbox.Sockets, confine.Socket{Path: path, Target: path})
		}
		refusals := collectRefusals(&sandbox)
		expect(t, sandbox, map[string]bool{
			"talk $TMPDIR/s": true, "talk $HOME/s": true, "talk w/own": true,
			"talk @own":  sandbox.Level == confine.Namespaces,
			"talk r/own": false, "talk w/stack": false,
			"dial unix w/granted": true, "dial unix elsewhere/granted": true,
			"dial unix w/machine": false, "dial unix r/machine": false, "rename w/machine w/granted": false,
			"smuggle w/movable $HOME/moved": false, "smuggle w/movable $TMPDIR/moved": false,
			"smuggle w/movable w/moved": false,
			"swap w/machine":            false, "listen": sandbox.Level == confine.Namespaces,
		})
		if got := refusals(); !slices.Contains(got, "socket "+at("r/machine")[0]) {
			t.Errorf("refusals = %q, want the socket in the read grant among them", got)
		}
	})
}

func TestRefusedPathsAreReported(t *testing.T) {
	t.Setenv("TMPDIR", "/var/tmp")
	eachLevel(t, func(t *testing.T, level confine.Level) {
		at := enterTempTree(t, "r/a w/a other/a user/.notes/db user/.cache/a user/.both private/.both")
		sandbox := confine.Sandbox{
			Level: level, Tier: stack.Project, Read: at("r"), Write: at("w"), Protected: at("w/stack"),
			Home: at("private")[0], UserHome: at("user")[0],
		}
		refusals := collectRefusals(&sandbox)
		expect(t, sandbox, map[string]bool{
			"read r/a": true, "write w/b": true, "read $HOME/.both": true, "read /etc/absent": false,
			"read other/absent": false,
			"read other/a":      false, "write r/b": false, "mkdir r/c": false, "write w/stack": false,
			"read $HOME/.notes/db": false, "read $HOME/.cache/a": false, "read $HOME/.absent": false,
		})
		paths := at("user/.notes/db w/stack other/a r/b r/c")
		want := []string{
			"home " + paths[0], "protected " + paths[1], "read " + paths[2], "write " + paths[3], "write " + paths[4],
		}
		if got := refusals(); !slices.Equal(got, want) {
			t.Errorf("refusals = %q, want %q", got, want)
		}
	})
}
