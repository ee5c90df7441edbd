// Package fetch is the HTTP client that the providers share.
//
// It bounds every response in size and in time, retries what may pass, and
// keeps each credential to the addresses that it was given for. Its errors hold
// no credential, so they are safe to print. A failure to get an answer wraps
// [source.ErrUnavailable].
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
	// answerTimeout bounds the wait for a connection and for a response's header.
	answerTimeout = 30 * time.Second
	// stallTimeout bounds a pause in a response's body. Unlike a short limit on
	// the whole, it lets a large file through a slow line.
	stallTimeout = time.Minute
	totalTimeout = 30 * time.Minute
)

// Options describes the network between mcpm and a service. The zero value
// connects directly, trusts the system's authorities and sends no credential.
type Options struct {
	// Proxy is never used for loopback addresses.
	Proxy httpproxy.Config
	// OnlyCAs, if set, is the PEM certificates to trust instead of the system's.
	OnlyCAs []byte
	// ExtraCAs is the PEM certificates to trust as well.
	ExtraCAs    []byte
	Credentials []Credential
	// CacheDir, if set, keeps the responses to requests that have a MaxAge.
	CacheDir string
	// Offline forbids the network: what the cache cannot answer fails with [source.ErrOffline].
	Offline bool
	// AnswerTimeout, if set, is for a service that may think for longer than most.
	AnswerTimeout time.Duration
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

// Request names what to get.
type Request struct {
	// URL is sent without any user and password in it: those are a [Credential].
	URL    string
	Accept string
	// Body, if set, is JSON to POST. The request must be safe to repeat.
	Body []byte
	// Limit is the most bytes that the response may have once it is decompressed.
	Limit int64
	// MaxAge, if set, lets [Client.Bytes] cache the response. A younger copy is
	// served as it is, an older one once the server has confirmed it, and any
	// copy when offline.
	MaxAge time.Duration
	// Timeout, if set, bounds the whole request, retries included.
	Timeout time.Duration
}

// Revalidate is the MaxAge that has the server confirm every cached copy.
const Revalidate = time.Nanosecond

// New returns a client. It opens no connection.
func New(options Options) (*Client, error) {
	transport, err := newTransport(options)
	if err != nil {
		return nil, err
	}
	return &Client{sender: newSender(transport, options.Offline), cache: cache(options.CacheDir)}, nil
}

// Transport gives a library the client's proxy, authorities, credentials,
// time-outs and retries. Redirects and size limits are left to the library.
func (c *Client) Transport() http.RoundTripper { return c.sender }

// Bytes returns the body of a 200 response. Any other is a [*StatusError].
func (c *Client) Bytes(ctx context.Context, request Request) ([]byte, error) {
	if request.MaxAge > 0 && c.cache != "" {
		return c.throughCache(ctx, request)
	}
	got, err := c.download(ctx, request, "")
	return got.body, err
}

func (c *Client) download(ctx context.Context, request Request, etag string) (document, error) {
	var got document
	err := c.do(ctx, request, etag, func(header http.Header, body io.Reader) (err error) {
		got.etag = header.Get("ETag")
		got.body, err = io.ReadAll(body)
		return err
	})
	return got, err
}

// Stream passes the body of a 200 response to consume. Any other response is a
// [*StatusError]. If the body breaks off, consume is called again with a new
// one, and must start afresh.
func (c *Client) Stream(ctx context.Context, request Request, consume func(body io.Reader) error) error {
	return c.do(ctx, request, "", func(_ http.Header, body io.Reader) error { return consume(body) })
}

type consumer func(header http.Header, body io.Reader) error

func (c *Client) do(ctx context.Context, request Request, etag string, consume consumer) error {
	address, err := url.Parse(request.URL)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "" {
		// Where the password is in a malformed address is unknown, so none of it is shown.
		return errors.New("the address to fetch is not an http or https URL; check the registry's settings")
	}
	address.User = nil
	request.URL = address.String()

	ctx, cancel := context.WithTimeoutCause(ctx, cmp.Or(request.Timeout, totalTimeout), errTooSlow)
	defer cancel()
	for attempt := 0; ; attempt++ {
		err = c.attempt(ctx, request, etag, consume)
		if !errors.Is(err, errBrokenOff) || attempt == retries || ctx.Err() != nil {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("fetching %s: %w", display(address), err)
	}
	return nil
}

func (c *Client) attempt(ctx context.Context, request Request, etag string, consume consumer) error {
	outgoing, err := request.outgoing(ctx, etag)
	if err != nil {
		return withoutURL(err)
	}
	response, err := (&http.Client{Transport: c.sender, CheckRedirect: checkRedirect}).Do(outgoing)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	switch {
	case response.StatusCode != http.StatusOK:
		return &StatusError{Code: response.StatusCode}
	case response.ContentLength > request.Limit:
		return &SizeError{Limit: request.Limit}
	}
	return consume(response.Header, &boundedBody{body: response.Body, limit: request.Limit})
}

func (r Request) outgoing(ctx context.Context, etag string) (*http.Request, error) {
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
