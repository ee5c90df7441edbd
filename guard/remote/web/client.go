// Package web is the HTTP client for one remote server and for the URLs in its OAuth metadata.
//
// It limits where a request may go. Plain HTTP is allowed only to loopback, credentials never follow a redirect,
// and the metadata cannot point mcpm at an address that is more private than the server's own.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync/atomic"
	"time"

	"mcpm/spec/remedy"
)

const (
	connectTimeout = 10 * time.Second
	idleTimeout    = 90 * time.Second
	maxIdleConns   = 16
	maxHeaderBytes = 64 << 10
	maxRedirects   = 5
)

// Client sends the requests for one server. Its errors name a host, but never a whole URL.
type Client struct {
	// OneShot gives each request a new connection. Many servers close an idle connection after five seconds, just as
	// a user returns from the browser, and a request with an authorization code cannot be retried.
	OneShot bool

	server *url.URL
	proxy  func(*url.URL) (*url.URL, error)
	// firstZone says how private the address was at which the server was first reached, such as loopback or public.
	firstZone atomic.Pointer[zone]

	// serverTransport is for the server's origin, and checks its TLS pin. direct and proxied are for all other hosts.
	serverTransport, direct, proxied *http.Transport

	// resolve and dial are fields so that tests can replace them.
	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial    func(dialer *net.Dialer, ctx context.Context, network, address string) (net.Conn, error)
}

// New returns a client for the server at serverURL. The TLS pin may be empty.
func New(serverURL, pin string, network Network) (*Client, error) {
	server, err := ParseURL(serverURL)
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot use the server's URL: %w", err), "Correct url in the stack")
	}
	roots, err := network.Roots()
	if err != nil {
		return nil, err
	}
	c := &Client{
		server: server, proxy: network.proxyFunc(), resolve: net.DefaultResolver.LookupNetIP,
		dial: (*net.Dialer).DialContext,
	}
	base := &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots}, TLSHandshakeTimeout: connectTimeout, ForceAttemptHTTP2: true,
		MaxIdleConnsPerHost: maxIdleConns, IdleConnTimeout: idleTimeout, MaxResponseHeaderBytes: maxHeaderBytes,
		// Pings detect a connection that died while the machine slept.
		HTTP2: &http.HTTP2Config{SendPingTimeout: idleTimeout},
	}
	c.direct, c.proxied = base.Clone(), base.Clone()
	c.direct.DialContext = c.dialFromMetadata
	c.proxied.DialContext = (&net.Dialer{Timeout: connectTimeout}).DialContext
	c.proxied.Proxy = func(request *http.Request) (*url.URL, error) { return c.proxy(request.URL) }
	if c.isProxied(server) {
		c.serverTransport = c.proxied.Clone()
	} else {
		c.serverTransport = base.Clone()
		c.serverTransport.DialContext = c.dialServer
	}
	if pin != "" {
		return c, c.requirePin(pin)
	}
	return c, nil
}

// requirePin makes every TLS connection to the server check its key against the pin.
func (c *Client) requirePin(text string) error {
	pin, err := ParsePin(text)
	if err != nil {
		return err
	}
	if c.server.Scheme != "https" {
		return remedy.With(errors.New("tls_pin is set for a URL without TLS"), "Use https, or remove tls_pin")
	}
	proxy, _ := c.proxy(c.server)
	c.serverTransport.TLSClientConfig.VerifyConnection = func(state tls.ConnectionState) error {
		// The connection to an HTTPS proxy uses this configuration too, and the pin does not apply to it.
		if proxy != nil && proxy.Scheme == "https" && state.ServerName == proxy.Hostname() &&
			state.ServerName != c.server.Hostname() {
			return nil
		}
		return pin.verify(state)
	}
	return nil
}

// Server returns the server's URL.
func (c *Client) Server() *url.URL { return new(*c.server) }

// Close closes idle connections.
func (c *Client) Close() {
	c.serverTransport.CloseIdleConnections()
	c.direct.CloseIdleConnections()
	c.proxied.CloseIdleConnections()
}

func (c *Client) isProxied(to *url.URL) bool {
	proxy, _ := c.proxy(to)
	return proxy != nil
}

// Check validates a URL that a proxy or a browser will connect to. It can only check the addresses that the host
// resolves to on this machine now, and it accepts a host that does not resolve.
func (c *Client) Check(ctx context.Context, to *url.URL) error {
	if err := c.checkScheme(to); err != nil || SameOrigin(to, c.server) {
		return err
	}
	for _, address := range c.lookup(ctx, to.Hostname()) {
		if err := c.checkMetadataAddress(ctx, address); err != nil {
			return err
		}
	}
	return nil
}

// checkScheme refuses a malformed URL, and plain HTTP unless the server itself is on loopback.
func (c *Client) checkScheme(to *url.URL) error {
	if err := checkURL(to); err != nil {
		return refusalError{err}
	}
	if to.Scheme == "http" && !isLoopbackHost(c.server.Hostname()) {
		return refusalError{errors.New("plain HTTP is for servers on loopback only")}
	}
	return nil
}

// Do sends a request. It does not follow redirects.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	transport, err := c.direct, c.checkScheme(request.URL)
	switch {
	case SameOrigin(request.URL, c.server):
		transport = c.serverTransport
	case c.isProxied(request.URL):
		transport, err = c.proxied, c.Check(request.Context(), request.URL)
	}
	if err != nil {
		return nil, failureError{request.URL.Host, err}
	}
	request.Close = c.OneShot
	// Keep the caller's User-Agent if it has set one, and otherwise use "mcpm".
	request.Header["User-Agent"] = append(request.Header["User-Agent"], "mcpm")[:1]
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, failureError{request.URL.Host, err}
	}
	return response, nil
}

// Get fetches a public JSON document. It sends no credential, so it follows redirects, checking each one.
func (c *Client) Get(ctx context.Context, address string) (*http.Response, error) {
	for range maxRedirects {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
		if err != nil {
			return nil, fmt.Errorf("%q is not a URL", Excerpt(address))
		}
		request.Header.Set("Accept", "application/json")
		response, err := c.Do(request)
		if err != nil {
			return nil, err
		}
		next, err := response.Location()
		if err != nil || response.StatusCode/100 != 3 {
			return response, nil //nolint:nilerr // An answer without a Location is the final one.
		}
		response.Body.Close()
		address = next.String()
	}
	return nil, fmt.Errorf("%s redirects too often", Excerpt(address))
}

// SlashRedirect returns the target of a redirect that only adds or removes a trailing slash. For any other response
// it returns nil.
func SlashRedirect(response *http.Response) *url.URL {
	if response.StatusCode != http.StatusTemporaryRedirect && response.StatusCode != http.StatusPermanentRedirect {
		return nil
	}
	if next, err := response.Location(); err == nil && sameResource(next, response.Request.URL) {
		return next
	}
	return nil
}
