package fetch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"mcpm/providers/source"
)

var (
	errInterrupted = errors.New("the response was interrupted")
	errStalled     = errors.New("the server stopped sending")
	errTimeout     = errors.New("the server did not answer in time")
)

// unavailableError makes an error match [source.ErrUnavailable] without changing its message.
type unavailableError struct{ error }

func (e unavailableError) Unwrap() []error { return []error{e.error, source.ErrUnavailable} }

// Unavailable makes err match [source.ErrUnavailable] without changing its message. It returns nil and
// [context.Canceled] unchanged.
func Unavailable(err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return unavailableError{err}
}

// StatusError is a response other than 200. It omits the response's text, which may repeat a credential.
type StatusError struct {
	Code int
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("the server answered %d %s", e.Code, http.StatusText(e.Code))
}

// Is makes a server that is busy or broken count as [source.ErrUnavailable].
func (e *StatusError) Is(target error) bool {
	return target == source.ErrUnavailable &&
		(e.Code == http.StatusTooManyRequests || e.Code >= http.StatusInternalServerError)
}

// Status returns the code of the [*StatusError] in err, or 0 if there is none.
func Status(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Code
	}
	return 0
}

// SizeError is a response that is larger than its request allows.
type SizeError struct {
	Limit int64
}

func (e *SizeError) Error() string {
	return fmt.Sprintf("the response is larger than %d bytes, the most that mcpm accepts", e.Limit)
}

// withoutCredentials returns a URL without the user, password and query, which can hold a credential.
func withoutCredentials(address *url.URL) string {
	return address.Scheme + "://" + address.Host + address.EscapedPath()
}

// withoutURL removes the URL that net/http adds to its errors, because after a redirect the URL may contain a
// signature.
func withoutURL(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
