package web

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestZones(t *testing.T) {
	for want, addresses := range map[zone][]string{
		public: {"203.0.113.7", "2001:db8::1", "::ffff:203.0.113.7", "64:ff9b::203.0.113.7", "2002:cb00:7107::1"},
		private: {
			"10.0.0.5", "100.64.0.1", "192.168.1.1", "fc00::1", "::ffff:10.0.0.5", "64:ff9b::10.0.0.5", "2002:a00:5::1",
			"2001::1",
		},
		linkLocal: {"169.254.1.1", "fe80::1%lo", "::ffff:169.254.1.1", "64:ff9b::169.254.1.1", "2002:a9fe:101::"},
		loopback:  {"127.9.9.9", "::1", "0.0.0.0", "::", "::ffff:127.0.0.1", "64:ff9b::127.0.0.1", "2002:7f00:1::"},
	} {
		for _, address := range addresses {
			if got := zoneOf(netip.MustParseAddr(address)); got != want {
				t.Errorf("%s is %s, want %s", address, got, want)
			}
		}
	}
}

var errWouldDial = errors.New("would dial")

// offline returns a client that resolves names from a table, and fails instead of opening a socket.
func offline(t *testing.T, server string, network Network, names map[string]string) *Client {
	c, err := New(server, "", network)
	if err != nil {
		t.Fatal(err)
	}
	c.resolve = func(_ context.Context, _, host string) (addresses []netip.Addr, _ error) {
		for text := range strings.FieldsSeq(names[host]) {
			addresses = append(addresses, netip.MustParseAddr(text))
		}
		return addresses, nil
	}
	c.dial = func(dialer *net.Dialer, ctx context.Context, network, address string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address)
		err := dialer.ControlContext(ctx, network, netip.AddrPortFrom(c.lookup(ctx, host)[0], 443).String(), nil)
		if err != nil {
			return nil, err
		}
		return nil, errWouldDial
	}
	return c
}

func get(t *testing.T, c *Client, address string) error {
	response, err := c.Get(t.Context(), address)
	if err == nil {
		response.Body.Close()
	}
	return err
}

func TestMetadataAddressesAreNoMorePrivateThanTheServer(t *testing.T) {
	for _, test := range []struct {
		server, issuer string
		allowed        bool
	}{
		{"203.0.113.7", "203.0.113.8", true},
		{"203.0.113.7", "10.0.0.5", false},
		{"203.0.113.7", "::ffff:127.0.0.1", false},
		{"203.0.113.7", "169.254.1.1", false},
		{"203.0.113.7", "64:ff9b::10.0.0.5", false},
		{"203.0.113.7 10.0.0.4", "10.0.0.5", false},
		{"10.0.0.4 203.0.113.7", "10.0.0.5", false},
		{"", "10.0.0.5", false},
		{"10.0.0.4", "fc00::1", true},
		{"10.0.0.4", "203.0.113.8", true},
		{"10.0.0.4", "127.0.0.1", false},
		{"10.0.0.4", "169.254.1.1", false},
		{"127.0.0.1", "::1", true},
		{"127.0.0.1", "10.0.0.5", true},
		{"127.0.0.1", "169.254.1.1", false},
	} {
		c := offline(t, "https://server.test/mcp", Network{}, map[string]string{
			"server.test": test.server, "issuer.test": test.issuer,
		})
		if err := get(t, c, "https://issuer.test/"); errors.Is(err, errWouldDial) != test.allowed ||
			IsTransient(err) != test.allowed {
			t.Errorf("%v: wrong result from Get: %v", test, err)
		}
		if err := c.Check(t.Context(), &url.URL{Scheme: "https", Host: "issuer.test"}); (err == nil) != test.allowed {
			t.Errorf("%v: wrong result from Check: %v", test, err)
		}
	}
}

type peerConn struct {
	net.Conn
	peer string
}

func (c peerConn) RemoteAddr() net.Addr {
	return net.TCPAddrFromAddrPort(netip.MustParseAddrPort(c.peer))
}

func TestAServersZoneIsFixedOnceReached(t *testing.T) {
	c := offline(t, "https://server.test/mcp", Network{}, map[string]string{"server.test": "10.0.0.4"})
	dial := c.dial
	c.dial = func(*net.Dialer, context.Context, string, string) (net.Conn, error) {
		return peerConn{peer: "203.0.113.7:443"}, nil
	}
	if _, err := c.dialServer(t.Context(), "tcp", "server.test:443"); err != nil {
		t.Fatal(err)
	}
	c.dial = dial
	if err := get(t, c, "https://10.0.0.5/"); err == nil || !strings.Contains(err.Error(), "a private address") {
		t.Errorf("Get() = %v, want a refusal of the private address", err)
	}
}

func TestTheRealDiallerIsChecked(t *testing.T) {
	inside := httptest.NewUnstartedServer(nil)
	inside.Config.ConnState = func(net.Conn, http.ConnState) { t.Error("the client connected to a forbidden address") }
	inside.StartTLS()
	defer inside.Close()
	c, _ := New("https://server.test/mcp", "", Network{})
	c.firstZone.Store(new(public))
	for _, host := range []string{"127.0.0.1", "localhost", "[::ffff:127.0.0.1]"} {
		err := get(t, c, strings.Replace(inside.URL, "127.0.0.1", host, 1))
		if err == nil || !strings.Contains(err.Error(), "a loopback address") {
			t.Errorf("%s: Get() = %v, want a refusal of the loopback address", host, err)
		}
	}
}

func TestPlainHTTPStaysOnLoopback(t *testing.T) {
	names := map[string]string{"localhost": "203.0.113.7", "server.test": "127.0.0.1"}
	for _, test := range [][2]string{
		{"http://localhost/", "http://localhost/"},
		{"http://127.0.0.1/", "http://localhost/"},
		{"http://127.0.0.1/", "http://server.test/"},
		{"https://server.test/", "http://127.0.0.1/"},
	} {
		err := get(t, offline(t, test[0], Network{}, names), test[1])
		if err == nil || !strings.Contains(err.Error(), "loopback only") {
			t.Errorf("%v: error = %v, want \"loopback only\"", test, err)
		}
	}
}

func TestRedirectTargetsAreChecked(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("http://issuer.test/", http.StatusFound))
	defer server.Close()
	c, _ := New(server.URL, "", Network{})
	c.direct.DialContext = func(context.Context, string, string) (net.Conn, error) { return nil, errWouldDial }
	if err := get(t, c, server.URL); err == nil || !strings.Contains(err.Error(), "loopback only") {
		t.Errorf("Get() = %v, want \"loopback only\"", err)
	}
}

func TestThroughAProxy(t *testing.T) {
	asked := make(chan string, 10)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Host + " " + r.Header.Get("Proxy-Authorization")
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer proxy.Close()
	network := Network{Proxy: proxy.URL, ProxyUser: "me:fake%40word", NoProxy: "near.test"}
	c := offline(t, "https://server.test/mcp", network, map[string]string{
		"inside.test": "10.0.0.5", "near.test": "203.0.113.8",
	})
	for host, proxied := range map[string]bool{
		"server.test": true, "unknown.test": true, "inside.test": false, "10.0.0.5": false, "near.test": false,
	} {
		err := get(t, c, "https://"+host)
		if err == nil || strings.Contains(err.Error(), "fake") || (len(asked) == 1) != proxied {
			t.Fatalf("%s: error = %v after %d proxy requests; want no password in it, and one request if proxied", host, err,
				len(asked))
		}
		if proxied && <-asked != host+":443 Basic "+base64.StdEncoding.EncodeToString([]byte("me:fake@word")) {
			t.Errorf("%s: the proxy got the wrong host or credentials", host)
		}
	}
}

func TestNetworkFrom(t *testing.T) {
	folder := t.TempDir()
	env := map[string]string{
		"https_proxy": "me:fake%40word@proxy.test:3128", "NO_PROXY": "a.test", "SSL_CERT_DIR": folder,
		"SSL_CERT_FILE": filepath.Join(folder, "absent"),
	}
	got, err := NetworkFrom(func(name string) string { return env[name] })
	want := Network{
		Proxy: "http://proxy.test:3128", ProxyUser: "me:fake%40word", NoProxy: "a.test", Authorities: []string{folder},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("NetworkFrom() = %v, %v; want the environment's settings", got, err)
	}
	if text, _ := json.Marshal(got); strings.Contains(string(text), "fake") {
		t.Errorf("the JSON %s contains the proxy's password", text)
	}
	env["https_proxy"] = "http://me:fake word@proxy.test"
	if _, err := NetworkFrom(func(name string) string {
		return env[name]
	}); !strings.HasPrefix(fmt.Sprint(err), "HTTPS_PROXY is not a URL") {
		t.Errorf("NetworkFrom() = %v, want errProxy", err)
	}
}
