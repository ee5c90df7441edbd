package fetch

import (
	"errors"
	"net/http"
)

const maxRedirects = 10

var (
	errRedirectLoop      = errors.New("the server redirects too many times; check its address")
	errRedirectMalformed = errors.New("the server redirects to something that is not an address; tell its operator")
	errRedirectDowngrade = errors.New(
		"the server redirects from https to http, which mcpm does not follow; ask its operator to keep to https")
)

func checkRedirect(next *http.Request, earlier []*http.Request) error {
	switch {
	case len(earlier) > maxRedirects:
		return errRedirectLoop
	case earlier[len(earlier)-1].URL.Scheme == "https" && next.URL.Scheme != "https":
		return errRedirectDowngrade
	}
	// The Referer header is removed, because the previous URL may hold a signature in its query.
	next.Header.Del("Referer")
	return nil
}
