// Package web is the HTTP client for one remote server and for what its metadata names.
// It decides where a request may go: plain HTTP to loopback only, no credential across
// a redirect, and no learnt address nearer to this machine than the server's own.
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
	maxIdle        = 16
	maxHeaderBytes = 64 << 10
	maxRedirects   = 5
)

// Client sends requests for one server. Its errors name a host and never a whole URL.
type Client struct {
	// OneShot gives each request a connection of its own. Many servers close an idle one after five
	// seconds, about when a user returns from the browser, and a code cannot be sent a second time.
	OneShot bool

	server  *url.URL
	proxy   func(*url.URL) (*url.URL, error)
	reached atomic.Pointer[zone]

	// own goes to the server's origin and holds its pin; the other two go everywhere else.
	own, direct, proxied *http.Transport

	resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	dial    func(dialer *net.Dialer, ctx context.Context, network, address string) (net.Conn, error)
}

// New returns a client for the server at a URL. The pin may be empty.
func New(serverURL, pin string, network Network) (*Client, error) {
	server, err := ParseURL(serverURL)
	if err != nil {
		return nil, remedy.With(fmt.Errorf("cannot use the server's URL: %w", err), "Correct url in the stack")
	}
	roots, err := network.roots()
	if err != nil {
		return nil, err
	}
	c := &Client{
		server: server, proxy: network.proxyFunc(), resolve: net.DefaultResolver.LookupNetIP,
		dial: (*net.Dialer).DialContext,
	}
	base := &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots}, TLSHandshakeTimeout: connectTimeout, ForceAttemptHTTP2: true,
		MaxIdleConnsPerHost: maxIdle, IdleConnTimeout: idleTimeout, MaxResponseHeaderBytes: maxHeaderBytes,
		// Pings find a connection that died while the machine slept.
		HTTP2: &http.HTTP2Config{SendPingTimeout: idleTimeout},
	}
	c.direct, c.proxied = base.Clone(), base.Clone()
	c.direct.DialContext = c.dialLearnt
	c.proxied.DialContext = (&net.Dialer{Timeout: connectTimeout}).DialContext
	c.proxied.Proxy = func(request *http.Request) (*url.URL, error) { return c.proxy(request.URL) }
	if c.isProxied(server) {
		c.own = c.proxied.Clone()
	} else {
		c.own = base.Clone()
		c.own.DialContext = c.dialServer
	}
	if pin != "" {
		return c, c.pin(pin)
	}
	return c, nil
}

func (c *Client) pin(text string) error {
	pin, err := ParsePin(text)
	if err != nil {
		return err
	}
	if c.server.Scheme != "https" {
		return remedy.With(errors.New("tls_pin is set for a URL without TLS"), "Use https, or remove tls_pin")
	}
	proxy, _ := c.proxy(c.server)
	c.own.TLSClientConfig.VerifyConnection = func(state tls.ConnectionState) error {
		// A proxy that itself speaks TLS is greeted with the same settings.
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

// Close ends idle connections.
func (c *Client) Close() {
	c.own.CloseIdleConnections()
	c.direct.CloseIdleConnections()
	c.proxied.CloseIdleConnections()
}

func (c *Client) isProxied(to *url.URL) bool {
	proxy, _ := c.proxy(to)
	return proxy != nil
}

// Check judges a URL that will be dialled by someone else: a proxy or a browser. It can go only by
// the addresses that the name has here and now, and lets a name pass that has none.
func (c *Client) Check(ctx context.Context, to *url.URL) error {
	if err := c.checkScheme(to); err != nil || SameOrigin(to, c.server) {
		return err
	}
	for _, address := range c.addresses(ctx, to.Hostname()) {
		if err := c.checkLearnt(ctx, address); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) checkScheme(to *url.URL) error {
	if err := checkURL(to); err != nil {
		return refusalError{err}
	}
	if to.Scheme == "http" && !namesLoopback(c.server.Hostname()) {
		return refusalError{errors.New("plain HTTP is for servers on loopback only")}
	}
	return nil
}

// Do sends a request, and follows no redirect.
func (c *Client) Do(request *http.Request) (*http.Response, error) {
	transport, err := c.direct, c.checkScheme(request.URL)
	switch {
	case SameOrigin(request.URL, c.server):
		transport = c.own
	case c.isProxied(request.URL):
		transport, err = c.proxied, c.Check(request.Context(), request.URL)
	}
	if err != nil {
		return nil, failureError{request.URL.Host, err}
	}
	request.Close = c.OneShot
	request.Header["User-Agent"] = append(request.Header["User-Agent"], "mcpm")[:1]
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, failureError{request.URL.Host, err}
	}
	return response, nil
}

// Get fetches a public JSON document. It carries no credential, so it follows redirects, each under the same rules.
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

// Respelt returns the URL that a redirect leads to if that is the same one but for a final slash, and else nil.
func Respelt(response *http.Response) *url.URL {
	if response.StatusCode != http.StatusTemporaryRedirect && response.StatusCode != http.StatusPermanentRedirect {
		return nil
	}
	if next, err := response.Location(); err == nil && sameResource(next, response.Request.URL) {
		return next
	}
	return nil
}
