// Package fetch is the HTTP client that the providers share.
//
// It bounds every response in size and in time, retries what may pass, and
// keeps each credential to the addresses that it was given for. Its errors hold
// no credential, so they are safe to print.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"
	"golang.org/x/net/http/httpproxy"
)

const (
	retries        = 3
	firstRetryWait = 250 * time.Millisecond
	maxRetryWait   = 30 * time.Second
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
}

// Client makes GET requests. It is safe for concurrent use.
type Client struct {
	http         *retryablehttp.Client
	stallTimeout time.Duration
}

// Request names what to get.
type Request struct {
	// URL is sent without any user and password in it: those are a [Credential].
	URL    string
	Accept string
	// Limit is the most bytes that the body may have once it is decompressed.
	Limit int64
}

// New returns a client. It opens no connection.
func New(options Options) (*Client, error) {
	transport, err := newTransport(options)
	if err != nil {
		return nil, err
	}
	return &Client{
		stallTimeout: stallTimeout,
		http: &retryablehttp.Client{
			HTTPClient:   &http.Client{Transport: transport, CheckRedirect: checkRedirect, Timeout: totalTimeout},
			RetryMax:     retries,
			RetryWaitMin: firstRetryWait,
			RetryWaitMax: maxRetryWait,
			CheckRetry:   shouldRetry,
			Backoff:      backoff,
			ErrorHandler: retryablehttp.PassthroughErrorHandler,
		},
	}, nil
}

// Bytes returns the body of a 200 response. Any other is a [*StatusError].
func (c *Client) Bytes(ctx context.Context, request Request) ([]byte, error) {
	var data []byte
	err := c.Stream(ctx, request, func(body io.Reader) (err error) {
		data, err = io.ReadAll(body)
		return err
	})
	return data, err
}

// Stream passes the body of a 200 response to consume. Any other response is a
// [*StatusError]. If the body breaks off, consume is called again with a new
// one, and must start afresh.
func (c *Client) Stream(ctx context.Context, request Request, consume func(body io.Reader) error) error {
	address, err := url.Parse(request.URL)
	if err != nil || (address.Scheme != "http" && address.Scheme != "https") || address.Host == "" {
		// Where the password is in a malformed address is unknown, so none of it is shown.
		return errors.New("the address to fetch is not an http or https URL; check the registry's settings")
	}
	address.User = nil
	for attempt := 0; ; attempt++ {
		err = c.attempt(ctx, address, request, consume)
		if !errors.Is(err, errBrokenOff) || attempt == retries || ctx.Err() != nil {
			break
		}
	}
	if err != nil {
		return fmt.Errorf("fetching %s: %w", display(address), err)
	}
	return nil
}

func (c *Client) attempt(ctx context.Context, address *url.URL, request Request, consume func(io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	get, err := retryablehttp.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return withoutURL(err)
	}
	get.Header.Set("User-Agent", "mcpm")
	if request.Accept != "" {
		get.Header.Set("Accept", request.Accept)
	}
	response, err := c.http.Do(get)
	if response != nil {
		defer response.Body.Close()
	}
	switch {
	case err != nil:
		return withoutURL(err)
	case response.StatusCode != http.StatusOK:
		return &StatusError{Code: response.StatusCode}
	case response.ContentLength > request.Limit:
		return &SizeError{Limit: request.Limit}
	}
	stall := time.AfterFunc(c.stallTimeout, func() { cancel(errStalled) })
	defer stall.Stop()
	return consume(&boundedBody{body: response.Body, limit: request.Limit, onData: func() { stall.Reset(c.stallTimeout) }})
}

// boundedBody fails when a body outgrows its limit, where [io.LimitReader]
// would pass a part off as the whole.
type boundedBody struct {
	body   io.Reader
	limit  int64
	read   int64
	onData func()
}

func (b *boundedBody) Read(buffer []byte) (int, error) {
	n, err := b.body.Read(buffer)
	b.onData()
	b.read += int64(n)
	switch {
	case b.read > b.limit:
		return 0, &SizeError{Limit: b.limit}
	case err != nil && !errors.Is(err, io.EOF):
		return n, fmt.Errorf("%w (%w); check the connection and try again", errBrokenOff, err)
	}
	return n, err
}
