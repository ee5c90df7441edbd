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

	"golang.org/x/net/dns/dnsmessage"

	"mcpm/spec/host"
)

// fakeNetwork is a gateway that resolves names from a table, and connects every dial to one loopback server.
type fakeNetwork struct {
	*Gateway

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
	network.Gateway = New(Config{Patterns: list, OnFailure: func(failure Failure) {
		if failure.Missing != "" {
			network.record("refuse " + failure.Destination + " for lack of " + failure.Missing)
		} else if failure.AtProxy {
			network.record("fail at the proxy")
		}
	}})
	network.resolver = network
	network.dial = func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
		network.record("dial " + address.String())
		if server == nil {
			return nil, errors.New("no server")
		}
		return net.Dial("tcp", server.String())
	}
	return network
}

func (n *fakeNetwork) LookupNetIP(_ context.Context, _, name string) (addresses []netip.Addr, _ error) {
	n.record("resolve " + name)
	for _, text := range names[name] {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	return addresses, nil
}

func (n *fakeNetwork) LookupSRV(_ context.Context, _, _, name string) (string, []*net.SRV, error) {
	n.record("SRV " + name)
	return "", []*net.SRV{{Target: "a.public.test.", Port: 27017}}, nil
}

func (n *fakeNetwork) LookupTXT(_ context.Context, name string) ([]string, error) {
	n.record("TXT " + name)
	return []string{strings.Repeat("a", 300)}, nil
}

// Proxies and Tunnel make the network a proxy for every host but mixed.test. It refuses every tunnel.
func (*fakeNetwork) Proxies(address string) bool { return !strings.HasPrefix(address, "mixed.test:") }

func (n *fakeNetwork) Tunnel(_ context.Context, address string) (net.Conn, error) {
	n.record("tunnel " + address)
	return nil, errors.New("refused")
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
	for _, c := range []struct{ list, to, want string }{
		{"", "public.test:443", "refuse public.test:443 for lack of public.test"},
		{"public.test", "PUBLIC.test.:443", "resolve public.test; dial 203.0.113.7:443"},
		{"public.test", "public.test:22", "refuse public.test:22 for lack of public.test:22"},
		{"public.test", "203.0.113.7:443", "refuse 203.0.113.7:443 for lack of 203.0.113.7:443"},
		{"*", "203.0.113.7:22", "dial 203.0.113.7:22"},
		{"*.public.test", "a.public.test:80", "resolve a.public.test; dial 203.0.113.8:80"},
		{"mixed.test", "mixed.test:80", "resolve mixed.test; dial 203.0.113.7:80"},
		{"mixed.test 10.0.0.5", "mixed.test:80", "resolve mixed.test; dial 10.0.0.5:80; dial 203.0.113.7:80"},
		{"inside.test", "inside.test:80", "resolve inside.test; refuse inside.test:80 for lack of 10.0.0.5:80"},
		{
			"inside.test 10.0.0.5:81", "inside.test:80",
			"resolve inside.test; refuse inside.test:80 for lack of 10.0.0.5:80",
		},
		{"*", "10.0.0.5:22", "refuse 10.0.0.5:22 for lack of 10.0.0.5:22"},
		{"*", "localhost:22", "refuse localhost:22 for lack of localhost:22"},
		{"* localhost:81", "loop.test:80", "resolve loop.test; refuse loop.test:80 for lack of 127.0.0.1:80"},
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

func TestForwardKeepsAHalfClose(t *testing.T) {
	network := newFakeNetwork(t, serve(t, answerAtEnd), "public.test:5432")
	inside := serve(t, func(l net.Listener) {
		if conn, err := l.Accept(); err == nil {
			network.Forward(t.Context(), conn.(*net.TCPConn), host.Pattern{Name: "public.test", Port: 5432})
		}
	})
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
	want := "refuse other.test:443 for lack of other.test; resolve public.test; dial 203.0.113.7:443"
	if network.history() != want {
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

func TestProxyEnvSetsBothCases(t *testing.T) {
	env := ProxyEnv("http://proxy.test", "a.test")
	for _, want := range []string{
		"HTTPS_PROXY=http://proxy.test", "http_proxy=http://proxy.test", "NO_PROXY=a.test",
		"no_proxy=a.test",
	} {
		if !slices.Contains(env, want) {
			t.Errorf("ProxyEnv() = %v, want it to contain %s", env, want)
		}
	}
}

func TestConnectionsBehindAProxy(t *testing.T) {
	for _, c := range []struct{ list, to, want string }{
		{"public.test", "other.test:443", "refuse other.test:443 for lack of other.test"},
		{"*", "public.test:443", "resolve public.test; tunnel public.test:443; fail at the proxy"},
		{"*", "unknown.test:5432", "resolve unknown.test; tunnel unknown.test:5432; fail at the proxy"},
		{"*", "public.test:5432", "resolve public.test; tunnel public.test:5432; dial 203.0.113.7:5432"},
		{"*", "mixed.test:443", "resolve mixed.test; dial 203.0.113.7:443"},
		{"*", "inside.test:443", "resolve inside.test; refuse inside.test:443 for lack of 10.0.0.5:443"},
		{"*", "10.0.0.5:443", "refuse 10.0.0.5:443 for lack of 10.0.0.5:443"},
		{"*", "wiki:80", "resolve wiki; refuse wiki:80 for lack of wiki:80"},
		{"*", "a.internal:80", "resolve a.internal; refuse a.internal:80 for lack of a.internal:80"},
		{"a.internal", "a.internal:80", "resolve a.internal; tunnel a.internal:80; fail at the proxy"},
	} {
		network := newFakeNetwork(t, nil, strings.Fields(c.list)...)
		network.Upstream = network
		if _, err := network.connectTo(t.Context(), c.to); err == nil || network.history() != c.want {
			t.Errorf("with [%s], %q: %s (%v)\nwant: %s", c.list, c.to, network.history(), err, c.want)
		}
	}
}

func TestDNSAnswersOnlyForListedNames(t *testing.T) {
	for _, c := range []struct {
		name    string
		kind    dnsmessage.Type
		records int
		exists  bool
		want    string
	}{
		{"Public.test.", dnsmessage.TypeA, 1, true, "listen for public.test:22"},
		{"a.b.public.test.", dnsmessage.TypeA, 1, true, "listen for a.b.public.test:80; listen for a.b.public.test:443"},
		{"public.test.", dnsmessage.TypeAAAA, 0, true, ""},
		{"public.test.", dnsmessage.TypeMX, 0, true, ""},
		{"public.test.", dnsmessage.TypeTXT, 1, true, "TXT public.test"},
		{"_db._tcp.public.test.", dnsmessage.TypeSRV, 1, true, "SRV _db._tcp.public.test"},
		{"_db._tcp.other.test.", dnsmessage.TypeSRV, 0, false, "refuse other.test for lack of other.test"},
		{"other.test.", dnsmessage.TypeA, 0, false, "refuse other.test for lack of other.test"},
		{"other.test.", dnsmessage.TypeTXT, 0, false, ""},
		{"localhost.", dnsmessage.TypeA, 1, true, ""},
	} {
		network := newFakeNetwork(t, nil, "public.test:22", "*.public.test")
		question := dnsmessage.Question{Name: dnsmessage.MustNewName(c.name), Type: c.kind, Class: dnsmessage.ClassINET}
		query, _ := (&dnsmessage.Message{Questions: []dnsmessage.Question{question}}).Pack()
		packed, err := network.Answer(t.Context(), query, func(to netip.AddrPort) {
			network.record("listen for " + network.Destination(to).String())
		})
		var answer dnsmessage.Message
		if err := errors.Join(err, answer.Unpack(packed)); err != nil {
			t.Fatal(err)
		}
		exists := answer.RCode == dnsmessage.RCodeSuccess
		if len(answer.Answers) != c.records || exists != c.exists || network.history() != c.want {
			t.Errorf("%v %s: %v with %d records, after %q; want %+v",
				c.kind, c.name, answer.RCode, len(answer.Answers), network.history(), c)
		}
	}
}
