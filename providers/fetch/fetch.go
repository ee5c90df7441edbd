// Package fetch is the HTTP client that the providers share.
//
// It limits every response in size and time, retries temporary failures, and sends each credential only to the URLs
// that it was given for. Its errors contain no credential, so they are safe to print. An error for a request that
// got no answer wraps [source.ErrUnavailable].
package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/net/http/httpproxy"
)

const (
	// responseTimeout limits the wait for a connection and for a response's header.
	responseTimeout = 30 * time.Second
	// stallTimeout limits a pause in a response's body. Unlike a short overall timeout, it allows a large download
	// over a slow connection.
	stallTimeout = time.Minute
	// totalTimeout limits a whole request that sets no [Request.Timeout].
	totalTimeout = 30 * time.Minute
)

// Options describes the network between mcpm and a service. The zero value connects directly, trusts the system's
// certificate authorities and sends no credential.
type Options struct {
	// Proxy is never used for loopback addresses.
	Proxy httpproxy.Config
	// OnlyCAs, if set, holds the PEM certificates to trust instead of the system's.
	OnlyCAs []byte
	// ExtraCAs holds additional PEM certificates to trust.
	ExtraCAs    []byte
	Credentials []Credential
	// CacheDir, if set, is the folder for cached responses. Only requests with a MaxAge are cached.
	CacheDir string
	// Offline forbids network access. A request that the cache cannot answer fails with [source.ErrOffline].
	Offline bool
	// ResponseTimeout, if set, extends the wait for a response's header, for a slow service.
	ResponseTimeout time.Duration
}

// FromEnvironment returns the options that the usual proxy variables ask for.
func FromEnvironment() Options {
	return Options{Proxy: *httpproxy.FromEnvironment()}
}

// Client makes requests. It is safe for concurrent use. Once it has found a
// host unreachable, it does not try that host again.
type Client struct {
	sender *sender
	cache  cache
}

// Request describes one HTTP request.
type Request struct {
	// URL is sent without its user and password. Pass those as a [Credential].
	URL    string
	Accept string
	// FallbackLogin, if set, is another URL on the same server. Its credential is sent if none covers URL.
	FallbackLogin string
	// Body, if set, is JSON to POST. The request must be safe to repeat.
	Body []byte
	// Limit is the largest size of the response in bytes, after decompression.
	Limit int64
	// MaxAge, if set, lets [Client.Bytes] cache the response. A copy younger than MaxAge is used directly, and an
	// older copy is used after the server has confirmed it. Offline, any copy is used.
	MaxAge time.Duration
	// Timeout, if set, limits the whole request, including retries.
	Timeout time.Duration
}

// Revalidate is the MaxAge that makes the client ask the server to confirm every cached copy.
const Revalidate = time.Nanosecond

// New returns a client. It opens no connection.
func New(options Options) (*Client, error) {
	transport, err := newTransport(options)
	if err != nil {
		return nil, err
	}
	return &Client{sender: newSender(transport, options.Offline), cache: cache(options.CacheDir)}, nil
}

// Transport returns a transport for other libraries, with the client's proxy, certificates, credentials, timeouts
// and retries. The library must handle redirects and size limits itself.
func (c *Client) Transport() http.RoundTripper { return c.sender }

// Bytes returns the body of a 200 response. Any other response causes a [*StatusError].
func (c *Client) Bytes(ctx context.Context, request Request) ([]byte, error) {
	body, _, err := c.Page(ctx, request)
	return body, err
}

// Page is like [Client.Bytes], and also returns the URL that answered after any redirects, which is the base of the
// page's relative links.
func (c *Client) Page(ctx context.Context, request Request) (body []byte, address string, err error) {
	var response cachedResponse
	if request.MaxAge > 0 && c.cache != "" {
		response, err = c.fetchCached(ctx, request)
	} else {
		response, err = c.download(ctx, request, cachedResponse{})
	}
	return response.body, cmp.Or(response.redirectedTo, request.URL), err
}

// download returns the server's response. If the server says that cached is still current, the response has the cached
// body.
func (c *Client) download(ctx context.Context, request Request, cached cachedResponse) (cachedResponse, error) {
	var result cachedResponse
	err := c.do(ctx, request, cached.etag, func(response *http.Response, body io.Reader) (err error) {
		result = cachedResponse{etag: cached.etag, body: cached.body}
		// final.Response is set only if a redirect led to the final request.
		if final := response.Request; final.Response != nil {
			// The user and the query are dropped, because they may hold a credential and play no part in resolving a link to
			// a file.
			address := *final.URL
			address.User, address.RawQuery = nil, ""
			result.redirectedTo = address.String()
		}
		if response.StatusCode == http.StatusOK {
			result.etag = response.Header.Get("ETag")
			result.body, err = io.ReadAll(body)
		}
		return err
	})
	return result, err
}

// Stream passes the body of a 200 response to consume. Any other response causes a [*StatusError]. If the body is
// interrupted, consume is called again with a new body, and must start from the beginning.
func (c *Client) Stream(ctx context.Context, request Request, consume func(body io.Reader) error) error {
	return c.do(ctx, request, "", func(_ *http.Response, body io.Reader) error { return consume(body) })
}

// consumer reads a successful response. body is the response's body, limited to [Request.Limit].
type consumer func(response *http.Response, body io.Reader) error

// do sends a request and passes the response to consume. It starts again if the body is interrupted. If etag is not
// empty, the server may answer 304 Not Modified, and consume gets that response too.
func (c *Client) do(ctx context.Context, request Request, etag string, consume consumer) error {
	address, err := url.Parse(request.URL)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "" {
		// The error omits the URL, because a password cannot be found and removed in a malformed URL.
		return errors.New("the address to fetch is not an http or https URL; check the registry's settings")
	}
	address.User = nil
	request.URL = address.String()
	if fallback, err := url.Parse(request.FallbackLogin); err == nil && origin(fallback) == origin(address) {
		ctx = context.WithValue(ctx, fallbackLoginKey{}, fallback)
	}

	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(request.Timeout, totalTimeout), errTimeout)
	defer cancel()
	for attempt := 0; ; attempt++ {
		err = c.attempt(ctx, request, etag, consume)
		if !errors.Is(err, errInterrupted) || attempt == retries || ctx.Err() != nil {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("fetching %s: %w", withoutCredentials(address), err)
	}
	return nil
}

func (c *Client) attempt(ctx context.Context, request Request, etag string, consume consumer) error {
	outgoing, err := request.toHTTP(ctx, etag)
	if err != nil {
		return withoutURL(err)
	}
	response, err := (&http.Client{Transport: c.sender, CheckRedirect: checkRedirect}).Do(outgoing)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode == http.StatusNotModified && etag != "":
	case response.StatusCode != http.StatusOK:
		return &StatusError{Code: response.StatusCode}
	case response.ContentLength > request.Limit:
		return &SizeError{Limit: request.Limit}
	}
	return consume(response, &boundedBody{body: response.Body, limit: request.Limit})
}

func (r Request) toHTTP(ctx context.Context, etag string) (*http.Request, error) {
	method, contentType := http.MethodGet, ""
	if r.Body != nil {
		method, contentType = http.MethodPost, "application/json"
	}
	request, err := http.NewRequestWithContext(ctx, method, r.URL, bytes.NewReader(r.Body))
	if err != nil {
		return nil, err
	}
	for name, value := range map[string]string{
		"User-Agent": "mcpm", "Accept": r.Accept, "Content-Type": contentType, "If-None-Match": etag,
	} {
		if value != "" {
			request.Header.Set(name, value)
		}
	}
	return request, nil
}
