package fetch

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

const maxRedirects = 10

var (
	errRedirectLoop      = errors.New("the server redirects without end; check its address")
	errRedirectMalformed = errors.New("the server redirects to something that is not an address; tell its operator")
	errRedirectDowngrade = errors.New("the server redirects from https to http, which mcpm does not follow; ask its operator to keep to https")
)

func shouldRetry(ctx context.Context, response *http.Response, err error) (bool, error) {
	if errors.Is(err, errRedirectLoop) || errors.Is(err, errRedirectMalformed) || errors.Is(err, errRedirectDowngrade) {
		return false, nil
	}
	return retryablehttp.DefaultRetryPolicy(ctx, response, err)
}

// backoff caps the library's wait, which follows a Retry-After of any length.
func backoff(first, longest time.Duration, attempt int, response *http.Response) time.Duration {
	return min(retryablehttp.DefaultBackoff(first, longest, attempt, response), longest)
}

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch {
	case len(earlier) > maxRedirects:
		return errRedirectLoop
	case earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
		return errRedirectDowngrade
	}
	// The earlier address may hold a signature in its query.
	next.Header.Del("Referer")
	return nil
}
