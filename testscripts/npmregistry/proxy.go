package npmregistry

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
)

// Proxy is a forward proxy that reaches loopback and nothing else.
type Proxy struct {
	URL string

	server  *httptest.Server
	forward *httputil.ReverseProxy
	log     requestLog
}

// StartProxy returns a running proxy for plain requests and CONNECT. It serves
// the hosts 127.0.0.1, localhost and [ProxiedHost], and refuses all others.
func StartProxy() *Proxy {
	p := &Proxy{forward: &httputil.ReverseProxy{
		Rewrite:   func(*httputil.ProxyRequest) {},
		Transport: &http.Transport{DialContext: dialLoopback, DisableKeepAlives: true},
	}}
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.URL = p.server.URL
	return p
}

// Close stops the proxy.
func (p *Proxy) Close() { p.server.Close() }

// Requests returns a line for each request so far, including refused requests. A line is "CONNECT host:port" or
// "GET http://host:port/path".
func (p *Proxy) Requests() []string { return p.log.lines() }

func (p *Proxy) serve(w http.ResponseWriter, request *http.Request) {
	p.log.add(request.Method + " " + request.RequestURI)
	switch host := request.URL.Hostname(); {
	case host != "127.0.0.1" && host != "localhost" && host != ProxiedHost:
		http.Error(w, "this proxy reaches loopback only", http.StatusForbidden)
	case request.Method == http.MethodConnect:
		tunnel(w, request)
	default:
		p.forward.ServeHTTP(w, request)
	}
}

func tunnel(w http.ResponseWriter, request *http.Request) {
	upstream, err := dialLoopback(request.Context(), "tcp", request.URL.Host)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer func() { _ = upstream.Close() }()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	// An error here only means that one side has disconnected, which ends the tunnel.
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(client, upstream)
		_ = client.Close()
	}()
	_, _ = io.Copy(upstream, buffered)
}

func dialLoopback(ctx context.Context, network, address string) (net.Conn, error) {
	_, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort("127.0.0.1", port))
}
