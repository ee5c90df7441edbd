package oci

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"mcpm/providers/source"
	"mcpm/spec/printable"
)

var (
	errNotFound  = errors.New("is not in the registry")
	errNotCached = errors.New("a part of the image is not in the cache")
)

// unavailableError is a [source.ErrUnavailable] in words of its own.
type unavailableError string

func (e unavailableError) Error() string { return string(e) }
func (e unavailableError) Unwrap() error { return source.ErrUnavailable }

func unavailablef(format string, args ...any) error {
	return unavailableError(fmt.Sprintf(format, args...))
}

// unavailable reports a registry that gave no answer. It leaves out the
// registry's own words and addresses, which may hold a credential.
func (s *session) unavailable(err error) error {
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	code := status(err)
	if code == http.StatusUnauthorized || code == http.StatusForbidden {
		host, _, _ := strings.Cut(s.name, "/")
		return unavailablef(
			"the registry refuses access to %s (%d %s)\nCheck the name; if the image is private, run \"docker login %s\"",
			s.name, code, http.StatusText(code), host)
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	// The library puts a response that it cannot read after its first line.
	cause, _, _ := strings.Cut(err.Error(), "\n")
	if code != 0 {
		cause = fmt.Sprintf("it answered %d %s", code, http.StatusText(code))
	}
	return unavailablef("asking the registry for %s: %s\nCheck the connection and try again", s.name,
		printable.Line(cause))
}

// status returns the HTTP status that err reports, or 0.
func status(err error) int {
	if answer, ok := errors.AsType[*transport.Error](err); ok {
		return answer.StatusCode
	}
	return 0
}
