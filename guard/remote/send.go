package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/remote/web"
	"mcpm/spec/remedy"
)

// maxRenewals allows one retry with a token that another process has stored, and one with a refreshed token.
const maxRenewals = 2

// outgoing is an HTTP request that can be sent more than once.
type outgoing struct {
	method string
	// to is nil for the server's main URL.
	to     *url.URL
	header http.Header
	body   []byte
	// repeatable is true if the request is harmless when the server receives it twice.
	repeatable bool
	// retryFor is how long to keep trying to reach the server.
	retryFor time.Duration
}

// post sends a message in a session, and ends the session if the server no longer knows it. repeatable is as in
// [outgoing].
func (b *bridge) post(
	ctx context.Context, s *session, header http.Header, message frame.Message, repeatable bool,
) (*http.Response, error) {
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, "+eventStream)
	response, err := b.send(ctx, outgoing{
		http.MethodPost, s.endpoint, header, message.Raw, repeatable, b.Timing.Connect,
	})
	statusErr, ok := errors.AsType[*statusError](err)
	if ok && statusErr.isSessionLost(message.ID) && (s.endpoint != nil || header.Get(mcp.SessionHeader) != "") {
		s.end(errSessionLost)
		return nil, errSessionLost
	}
	// Wake the listening stream if it has given up, since the server is reachable again.
	if err == nil {
		select {
		case b.sessions.reachable <- struct{}{}:
		default:
		}
	}
	return response, err
}

// send returns a successful response or an error. It resends only a request that the server has not run: one that
// never left this machine, was rejected for its token, or was redirected to add or remove a trailing slash.
func (b *bridge) send(ctx context.Context, request outgoing) (*http.Response, error) {
	for renewals, redirected := 0, false; ; {
		token := b.token(ctx)
		response, err := b.sendWithBackoff(ctx, request, token)
		if err != nil || response.StatusCode/100 == 2 {
			return response, err
		}
		statusErr := b.readStatusError(response, request.repeatable)
		switch next := web.SlashRedirect(response); {
		case next != nil && !redirected && request.to == nil:
			b.address.Store(next)
			redirected = true
		case next != nil && !redirected:
			request.to, redirected = next, true
		case b.Tokens == nil || !statusErr.isAboutToken():
			return nil, statusErr
		case renewals == maxRenewals:
			return nil, b.Tokens.GiveUp(ctx, response)
		default:
			if renewed, err := b.Tokens.Refused(ctx, token, response); !renewed {
				return nil, b.authError(token, statusErr, err)
			}
			renewals++
		}
	}
}

// authError returns the error for a request that could not be authorised. If the configured headers were sent but no
// token, the error mentions both causes, because a 401 does not say whether the server wants a key or a sign-in.
func (b *bridge) authError(token string, statusErr *statusError, signInErr error) error {
	if signInErr == nil {
		return statusErr
	}
	if token != "" || len(b.Headers) == 0 {
		return signInErr
	}
	return fmt.Errorf("%w. If the server takes a key in a header instead, it has refused that key: check its secret",
		signInErr)
}

func (b *bridge) token(ctx context.Context) string {
	if b.Tokens == nil {
		return ""
	}
	return b.Tokens.Token(ctx)
}

// sendWithBackoff retries until the server gives a response, whatever its status.
func (b *bridge) sendWithBackoff(ctx context.Context, request outgoing, token string) (*http.Response, error) {
	start := time.Now()
	for tries := 0; ; tries++ {
		response, bodySent, err := b.sendOnce(ctx, request, token)
		switch {
		case err == nil:
			return response, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case bodySent && !request.repeatable:
			return nil, remedy.With(
				fmt.Errorf("the connection to %s broke: %s", b.host(), b.excerpt(cmp.Or(errors.Unwrap(err), err).Error())),
				adviceMayHaveRun)
		}
		pause := b.Timing.delay(tries)
		if !web.IsTransient(err) || tries == maxTries || time.Since(start)+pause > request.retryFor || !sleep(ctx, pause) {
			return nil, err
		}
	}
}

// sendOnce makes one HTTP request. If it fails, bodySent reports whether any of the body may have reached the server.
func (b *bridge) sendOnce(
	ctx context.Context, request outgoing, token string,
) (_ *http.Response, bodySent bool, _ error) {
	header := b.header.Clone()
	maps.Copy(header, request.header)
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	prepared := &http.Request{Method: request.method, URL: cmp.Or(request.to, b.address.Load()), Header: header}
	body := &withdrawableBody{text: bytes.NewReader(request.body)}
	if request.body != nil {
		// GetBody stays unset, so that net/http cannot resend the request on its own.
		prepared.Body, prepared.ContentLength = io.NopCloser(body), int64(len(request.body))
	}
	response, err := b.web.Do(prepared.WithContext(ctx))
	return response, err != nil && !body.withdraw(), err
}

// withdrawableBody is a request body that can be withdrawn as long as nothing has read it. A successful withdrawal
// proves that the server never received it.
type withdrawableBody struct {
	text  io.Reader
	state atomic.Int32
}

// These are the states of a [withdrawableBody].
const (
	unread int32 = iota
	readStarted
	withdrawn
)

func (b *withdrawableBody) Read(p []byte) (int, error) {
	b.state.CompareAndSwap(unread, readStarted)
	if b.state.Load() == withdrawn {
		return 0, io.ErrClosedPipe
	}
	return b.text.Read(p)
}

// withdraw makes every later read fail. It returns false, and does nothing, if reading has begun.
func (b *withdrawableBody) withdraw() bool { return b.state.CompareAndSwap(unread, withdrawn) }

// readAndClose reads the start of a response's body and closes it, so that the connection can be reused. It does
// not wait long for a server that keeps the body open.
func readAndClose(response *http.Response) []byte {
	defer response.Body.Close()
	defer time.AfterFunc(streamGrace, func() { response.Body.Close() }).Stop()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	return body
}
