package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"mcpm/spec/host"
)

// fakeNetwork is a gate that resolves names from a table, and connects every dial to one loopback server.
type fakeNetwork struct {
	*Gate

	mu     sync.Mutex
	events []string
}

var names = map[string][]string{
	"public.test":   {"203.0.113.7"},
	"a.public.test": {"203.0.113.8"},
	"inside.test":   {"10.0.0.5"},
	"loop.test":     {"::ffff:127.0.0.1"},
	"mixed.test":    {"10.0.0.5", "203.0.113.7"},
}

func newFakeNetwork(t *testing.T, server net.Addr, patterns ...string) *fakeNetwork {
	t.Helper()
	list := make([]host.Pattern, len(patterns))
	for i, text := range patterns {
		if err := list[i].UnmarshalText([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	network := &fakeNetwork{}
	network.Gate = New(list, func(destination, why string) {
		network.record(strings.TrimSpace("refuse " + destination + " " + why))
	})
	network.resolve = func(_ context.Context, name string) (addresses []netip.Addr, _ error) {
		network.record("resolve " + name)
		for _, text := range names[name] {
			addresses = append(addresses, netip.MustParseAddr(text))
		}
		return addresses, nil
	}
	network.dial = func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
		network.record("dial " + address.String())
		if server == nil {
			return nil, errors.New("no server")
		}
		return net.Dial("tcp", server.String())
	}
	return network
}

func (n *fakeNetwork) record(event string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.events = append(n.events, event)
}

func (n *fakeNetwork) history() string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return strings.Join(n.events, "; ")
}

// serve runs a server on a loopback port, and checks that it returns once the port closes.
func serve(t *testing.T, server func(net.Listener)) net.Addr {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	running.Go(func() { server(l) })
	t.Cleanup(func() { _ = l.Close(); running.Wait() })
	return l.Addr()
}

// answerAtEnd answers one connection, but only after reading it to the end.
func answerAtEnd(l net.Listener) {
	if conn, err := l.Accept(); err == nil {
		text, _ := io.ReadAll(conn)
		fmt.Fprintf(conn, "got %s", text)
		_ = conn.Close()
	}
}

// exchange sends text, half-closes, and returns all that comes back.
func exchange(t *testing.T, to net.Addr, text string) string {
	t.Helper()
	conn, err := net.DialTCP("tcp", nil, to.(*net.TCPAddr))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	fmt.Fprint(conn, text)
	_ = conn.CloseWrite()
	reply, _ := io.ReadAll(conn)
	return string(reply)
}

func TestOnlyCheckedAddressesAreDialled(t *testing.T) {
	private := func(address string) string {
		return " it resolves to the private address " + address + ", which must be listed itself"
	}
	for _, c := range []struct{ list, to, want string }{
		{"", "public.test:443", "refuse public.test:443"},
		{"public.test", "PUBLIC.test.:443", "resolve public.test; dial 203.0.113.7:443"},
		{"public.test", "public.test:22", "refuse public.test:22"},
		{"public.test", "203.0.113.7:443", "refuse 203.0.113.7:443"},
		{"*.public.test", "a.public.test:80", "resolve a.public.test; dial 203.0.113.8:80"},
		{"mixed.test", "mixed.test:80", "resolve mixed.test; dial 203.0.113.7:80"},
		{"mixed.test 10.0.0.5", "mixed.test:80", "resolve mixed.test; dial 10.0.0.5:80; dial 203.0.113.7:80"},
		{"inside.test", "inside.test:80", "resolve inside.test; refuse inside.test:80" + private("10.0.0.5:80")},
		{
			"inside.test 10.0.0.5:81", "inside.test:80",
			"resolve inside.test; refuse inside.test:80" + private("10.0.0.5:80"),
		},
		{"*", "10.0.0.5:22", "refuse 10.0.0.5:22" + private("10.0.0.5:22")},
		{"*", "localhost:22", "refuse localhost:22" + private("127.0.0.1:22")},
		{"* localhost:81", "loop.test:80", "resolve loop.test; refuse loop.test:80" + private("127.0.0.1:80")},
		{"* localhost:81", "loop.test:81", "resolve loop.test; dial 127.0.0.1:81"},
		{"localhost:81", "localhost:81", "dial 127.0.0.1:81; dial [::1]:81"},
		{"localhost:81", "127.0.0.1:81", "dial 127.0.0.1:81"},
		{"*", "nowhere.test:80", "resolve nowhere.test"},
		{"*", "*.test:80", ""},
		{"*", "a\x1b.test:80", ""},
		{"*", "public.test", ""},
	} {
		network := newFakeNetwork(t, nil, strings.Fields(c.list)...)
		if _, err := network.connectTo(t.Context(), c.to); err == nil || network.history() != c.want {
			t.Errorf("with [%s], %q: %s (%v)\nwant: %s", c.list, c.to, network.history(), err, c.want)
		}
	}
}

func TestRefusalsAreReportedOnceAndBounded(t *testing.T) {
	newReporter(nil).report("nobody.test", "")
	var reported []string
	r := newReporter(func(destination, _ string) { reported = append(reported, destination) })
	for i := range 4 * maxReported {
		r.report(fmt.Sprint(i/2), "")
	}
	if len(reported) != maxReported || len(slices.Compact(reported)) != maxReported {
		t.Errorf("told of %v, want %d destinations once each", reported, maxReported)
	}
}

func TestForwardKeepsAHalfClose(t *testing.T) {
	network := newFakeNetwork(t, serve(t, answerAtEnd), "public.test:5432")
	inside := serve(t, func(l net.Listener) { network.Forward(l, "public.test", 5432) })
	if got := exchange(t, inside, "hello"); got != "got hello" {
		t.Errorf("reply after a half-close = %q, want \"got hello\"", got)
	}
}

func TestConnect(t *testing.T) {
	const credential = "Proxy-Authorization: Basic bWNwbTpzZWNyZXQ=\r\n" // mcpm:secret
	network := newFakeNetwork(t, serve(t, answerAtEnd), "public.test")
	proxy := serve(t, func(l net.Listener) { network.ServeProxy(l, "secret") })
	for _, c := range []struct{ request, status, text string }{
		{"CONNECT public.test:443 HTTP/1.1\r\n\r\n", "407", "credential"},
		{"CONNECT public.test:443 HTTP/1.1\r\nProxy-Authorization: Basic bWNwbTo=\r\n\r\n", "407", "credential"},
		{"CONNECT other.test:443 HTTP/1.1\r\n" + credential + "\r\n", "403", "other.test:443"},
		{"GET / HTTP/1.1\r\nHost: public.test\r\n" + credential + "\r\n", "400", "absolute URL"},
		{"CONNECT public.test:443 HTTP/1.1\r\n" + credential + "\r\nearly", "200", "\r\n\r\ngot early"},
	} {
		got := exchange(t, proxy, c.request)
		if !strings.HasPrefix(got, "HTTP/1.1 "+c.status) || !strings.Contains(got, c.text) {
			t.Errorf("%q got %q, want %s and %q", c.request, got, c.status, c.text)
		}
	}
	if want := "refuse other.test:443; resolve public.test; dial 203.0.113.7:443"; network.history() != want {
		t.Errorf("%s\nwant: %s", network.history(), want)
	}
}

func TestAbsoluteURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(network http.ResponseWriter, r *http.Request) {
		fmt.Fprint(network, r.Host, r.RequestURI, r.Header["Proxy-Authorization"], r.Header["X-Forwarded-For"])
	}))
	defer server.Close()
	network := newFakeNetwork(t, server.Listener.Addr(), "public.test")
	proxy := serve(t, func(l net.Listener) { network.ServeProxy(l, "secret") })
	transport := &http.Transport{
		Proxy: http.ProxyURL(&url.URL{Scheme: "http", User: url.UserPassword(User, "secret"), Host: proxy.String()}),
	}
	for _, c := range []struct{ url, want string }{
		{"http://public.test/a?b;c", "200 public.test/a?b;c[] []"},
		{"http://other.test/", "403 mcpm: the sandbox may not reach other.test:80\n"},
	} {
		response, err := (&http.Client{Transport: transport}).Get(c.url)
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(response.Body)
		response.Body.Close()
		if got := fmt.Sprintf("%d %s", response.StatusCode, body); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s got %q, want %q", c.url, got, c.want)
		}
	}
}

func TestDNSResolvesNothingAndReportsUnlistedNames(t *testing.T) {
	conn, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	network := newFakeNetwork(t, nil, "public.test:22", "*.public.test:22")
	var running sync.WaitGroup
	running.Go(func() { network.ServeDNS(conn) })
	defer func() { _ = conn.Close(); running.Wait() }()
	resolver := net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("udp", conn.LocalAddr().String())
	}}
	for _, name := range []string{"public.test.", "Other.test.", "a.public.test."} {
		_, err := resolver.LookupHost(t.Context(), name)
		if failure, ok := errors.AsType[*net.DNSError](err); !ok || !failure.IsNotFound {
			t.Errorf("%s: %v, want no such host", name, err)
		}
	}
	if want := "refuse other.test; refuse a.public.test " + needsProxyReason; network.history() != want {
		t.Errorf("%s\nwant: %s", network.history(), want)
	}
}

func TestProxyEnvSetsBothCases(t *testing.T) {
	env := ProxyEnv("http://proxy.test", []string{"a.test", "b.test"})
	for _, want := range []string{
		"HTTPS_PROXY=http://proxy.test", "http_proxy=http://proxy.test", "NO_PROXY=a.test,b.test",
		"no_proxy=a.test,b.test", "NODE_USE_ENV_PROXY=1",
	} {
		if !slices.Contains(env, want) {
			t.Errorf("ProxyEnv() = %v, want it to contain %s", env, want)
		}
	}
}

func TestOnConnectReportsEachDestinationOnce(t *testing.T) {
	var connected []string
	network := newFakeNetwork(t, nil, "public.test", "inside.test")
	network.OnConnect(func(destination string) { connected = append(connected, destination) })
	for _, name := range []string{"public.test", "inside.test", "other.test", "public.test"} {
		_, _ = network.connect(t.Context(), host.Pattern{Name: name, Port: 443})
	}
	if got := strings.Join(connected, " "); got != "public.test:443" {
		t.Errorf("reported connections = %q, want public.test:443 once", got)
	}
}
