package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/hashicorp/go-retryablehttp"

	"mcpm/providers/source"
)

const (
	retries        = 3
	firstRetryWait = 250 * time.Millisecond
	maxRetryWait   = 30 * time.Second
)

// sender sends a single request, without following redirects, and retries temporary failures.
type sender struct {
	retrying     *retryablehttp.Client
	offline      bool
	stallTimeout time.Duration
	// unreachable maps each unreachable origin to its first error.
	unreachable sync.Map
}

func newSender(transport http.RoundTripper, offline bool) *sender {
	noRedirect := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &sender{
		offline:      offline,
		stallTimeout: stallTimeout,
		retrying: &retryablehttp.Client{
			HTTPClient:   &http.Client{Transport: transport, CheckRedirect: noRedirect},
			RetryMax:     retries,
			RetryWaitMin: firstRetryWait,
			RetryWaitMax: maxRetryWait,
			CheckRetry:   shouldRetry,
			Backoff:      backoff,
			ErrorHandler: retryablehttp.PassthroughErrorHandler,
		},
	}
}

func (s *sender) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(request.Context())
	response, err := s.send(request.WithContext(ctx))
	if err != nil {
		cancel(nil)
		return nil, err
	}
	response.Body = &stallTimeoutBody{body: response.Body, timeout: s.stallTimeout, cancel: cancel}
	return response, nil
}

// send makes a request, with retries. It remembers an origin that cannot be reached or that timed out, and fails later
// requests to that origin at once.
func (s *sender) send(request *http.Request) (*http.Response, error) {
	if s.offline {
		return nil, Unavailable(source.ErrOffline)
	}
	if earlier, ok := s.unreachable.Load(origin(request.URL)); ok {
		return nil, earlier.(error)
	}
	var via http.RoundTripper = &retryablehttp.RoundTripper{Client: s.retrying}
	if request.Method == http.MethodPatch {
		// PATCH uploads a blob. It is not retried, because that would need the whole blob in memory.
		via = s.retrying.HTTPClient.Transport
	}
	response, err := via.RoundTrip(request)
	if err == nil {
		return response, nil
	}
	if response != nil {
		response.Body.Close()
	}
	cause := context.Cause(request.Context())
	if cause != nil {
		err = cause
	}
	if errors.Is(err, errTimeout) || (cause == nil && isUnreachable(err)) {
		s.unreachable.Store(origin(request.URL), Unavailable(err))
	}
	return nil, Unavailable(err)
}

// isUnreachable reports whether err is a failure to connect or to verify the server's certificate. Such a failure
// is not retried, because that would only delay a machine that has no network.
func isUnreachable(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	opErr, ok := errors.AsType[*net.OpError](err)
	return untrusted || ok && (opErr.Op == "dial" || opErr.Op == "proxyconnect")
}

func shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	if isUnreachable(err) || errors.Is(err, errRedirectMalformed) || errors.Is(err, http.ErrSchemeMismatch) {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

// backoff caps the library's wait, which would obey a Retry-After header of any length.
func backoff(first, longest time.Duration, attempt int, response *http.Response) time.Duration {
	return min(retryablehttp.DefaultBackoff(first, longest, attempt, response), longest)
}
