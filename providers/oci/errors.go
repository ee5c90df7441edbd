package oci

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"mcpm/providers/fetch"
	"mcpm/spec/printable"
	"mcpm/spec/remedy"
)

var (
	errNotFound  = errors.New("is not in the registry")
	errNotCached = errors.New("a part of the image is not in the cache")
)

// unavailableError returns the error for a failed request to the registry. It omits the registry's response and URLs,
// which may contain a credential.
func (s *session) unavailableError(err error) error {
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	code := httpStatus(err)
	if code == http.StatusUnauthorized || code == http.StatusForbidden {
		host, _, _ := strings.Cut(s.name, "/")
		return remedy.With(
			fetch.Unavailable(fmt.Errorf("the registry refuses access to %s (%d %s)", s.name, code, http.StatusText(code))),
			"Check the name; if the image is private, run \"docker login %s\"", host)
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	// Only the error's first line is kept, because the registry library appends any response that it cannot parse.
	cause, _, _ := strings.Cut(err.Error(), "\n")
	if code != 0 {
		cause = fmt.Sprintf("it answered %d %s", code, http.StatusText(code))
	}
	return remedy.With(fetch.Unavailable(fmt.Errorf("asking the registry for %s: %s", s.name, printable.Line(cause))),
		"Check the connection and try again")
}

// httpStatus returns the HTTP status that err reports, or 0.
func httpStatus(err error) int {
	if response, ok := errors.AsType[*transport.Error](err); ok {
		return response.StatusCode
	}
	return 0
}
