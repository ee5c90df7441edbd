package web

import (
	"crypto/tls"
	"errors"
	"fmt"
)

// refusalError is a request that this package's own rules stopped.
type refusalError struct{ error }

// failureError is a request that got no answer.
type failureError struct {
	host  string
	cause error
}

func (f failureError) Unwrap() error { return f.cause }

func (f failureError) Error() string {
	if refused, ok := errors.AsType[refusalError](f.cause); ok {
		return fmt.Sprintf("refused to talk to %s: %s", Excerpt(f.host), refused)
	}
	if isUntrusted(f.cause) {
		return fmt.Sprintf("cannot trust %s: %s\nIf your network has its own certificate authority, set SSL_CERT_FILE "+
			"and run `mcpm apply`", Excerpt(f.host), Excerpt(f.cause.Error()))
	}
	return fmt.Sprintf("no answer from %s: %s\nCheck the network and the server, then try again", Excerpt(f.host),
		Excerpt(f.cause.Error()))
}

func isUntrusted(err error) bool {
	return errors.As(err, new(*tls.CertificateVerificationError))
}

// IsPassing reports whether an error of [Client.Do] may be gone at another try.
func IsPassing(err error) bool {
	return errors.As(err, new(failureError)) && !errors.As(err, new(refusalError)) && !isUntrusted(err)
}
