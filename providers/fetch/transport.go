package fetch

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"time"
)

const idleConnectionsPerHost = 16

// transport chooses the credential separately for each request in a chain of redirects, so net/http never has a
// credential that it could copy to the next request.
type transport struct {
	anonymous *http.Transport
	// routes is sorted with the longest prefix first.
	routes []route
}

// route is a credential and the transport that presents its client certificate, if it has one.
type route struct {
	Credential
	via *http.Transport
}

// fallbackLoginKey is the context key for the parsed [Request.FallbackLogin], which has the request's own origin.
type fallbackLoginKey struct{}

func newTransport(options Options) (*transport, error) {
	roots, err := rootCAs(options)
	if err != nil {
		return nil, err
	}
	proxyFor := options.Proxy.ProxyFunc()
	t := &transport{anonymous: &http.Transport{
		Proxy:                 func(request *http.Request) (*url.URL, error) { return proxyFor(request.URL) },
		DialContext:           (&net.Dialer{Timeout: responseTimeout}).DialContext,
		TLSClientConfig:       &tls.Config{RootCAs: roots},
		TLSHandshakeTimeout:   responseTimeout,
		ResponseHeaderTimeout: max(responseTimeout, options.ResponseTimeout),
		IdleConnTimeout:       time.Minute,
		MaxIdleConnsPerHost:   idleConnectionsPerHost,
		ForceAttemptHTTP2:     true,
	}}
	for _, credential := range options.Credentials {
		via := t.anonymous
		if credential.Certificate != nil {
			via = via.Clone()
			via.TLSClientConfig.Certificates = []tls.Certificate{*credential.Certificate}
		}
		t.routes = append(t.routes, route{credential, via})
	}
	slices.SortStableFunc(t.routes, func(a, b route) int {
		return cmp.Compare(len(folderPath(b.Prefix)), len(folderPath(a.Prefix)))
	})
	return t, nil
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.send(request)
	if err != nil {
		return nil, err
	}
	// A malformed Location is rejected here, because net/http would quote it in its error, including any password.
	if _, err := url.Parse(response.Header.Get("Location")); err != nil {
		return nil, errors.Join(errRedirectMalformed, response.Body.Close())
	}
	return response, nil
}

// send sends a request with the credential that covers its URL, or else the one for its [Request.FallbackLogin]. A
// request that was redirected from another origin gets no credential.
func (t *transport) send(request *http.Request) (*http.Response, error) {
	index := slices.IndexFunc(t.routes, func(r route) bool { return r.covers(request.URL) })
	if fallback, ok := request.Context().Value(fallbackLoginKey{}).(*url.URL); ok && index < 0 {
		index = slices.IndexFunc(t.routes, func(r route) bool { return r.covers(fallback) })
	}
	if index < 0 || changedOrigin(request) {
		return t.anonymous.RoundTrip(request)
	}
	chosen := t.routes[index]
	if chosen.Authorization != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", chosen.Authorization)
	}
	return chosen.via.RoundTrip(request)
}

func rootCAs(options Options) (*x509.CertPool, error) {
	roots := x509.NewCertPool()
	if len(options.OnlyCAs) == 0 {
		var err error
		roots, err = x509.SystemCertPool()
		if err != nil {
			return nil, fmt.Errorf("reading the system's certificate authorities: %w", err)
		}
	}
	for _, certificates := range [][]byte{options.OnlyCAs, options.ExtraCAs} {
		if len(certificates) > 0 && !roots.AppendCertsFromPEM(certificates) {
			return nil, errors.New("the certificate authorities to trust hold no PEM certificate; convert them to PEM")
		}
	}
	return roots, nil
}
