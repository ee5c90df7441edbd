package web

import (
	"crypto/tls"
	"errors"
	"fmt"

	"mcpm/spec/remedy"
)

// refusalError reports a request that this package's own rules stopped.
type refusalError struct{ error }

func (r refusalError) Unwrap() error { return r.error }

// failureError reports a request that got no response.
type failureError struct {
	host  string
	cause error
}

func (f failureError) Error() string { return f.explain().Error() }

func (f failureError) Unwrap() []error { return []error{f.explain(), f.cause} }

// explain returns the message and remedy. It shows only an excerpt of the cause, which may quote the server.
func (f failureError) explain() error {
	host, cause := Excerpt(f.host), Excerpt(f.cause.Error())
	if refused, ok := errors.AsType[refusalError](f.cause); ok {
		return fmt.Errorf("refused to talk to %s: %w", host, refused)
	}
	if isUntrusted(f.cause) {
		return remedy.With(fmt.Errorf("cannot trust %s: %s", host, cause),
			"If your network has its own certificate authority, set SSL_CERT_FILE and run `mcpm apply`")
	}
	return remedy.With(fmt.Errorf("no answer from %s: %s", host, cause),
		"Check the network and the server, then try again")
}

func isUntrusted(err error) bool {
	return errors.As(err, new(*tls.CertificateVerificationError))
}

// IsTransient reports whether retrying might cure an error from [Client.Do].
func IsTransient(err error) bool {
	return errors.As(err, new(failureError)) && !errors.As(err, new(refusalError)) && !isUntrusted(err)
}
