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
	"mcpm/guard/remote/web"
	"mcpm/spec/remedy"
)

// maxRenewals allows for a token that was replaced meanwhile, and then for one refresh.
const maxRenewals = 2

// outgoing is an HTTP request that can be made more than once.
type outgoing struct {
	method string
	// to is nil for the server's own URL.
	to     *url.URL
	header http.Header
	body   []byte
	// repeatable is set if it does no harm to arrive twice.
	repeatable bool
	// patience is how long to go on trying to reach the server.
	patience time.Duration
}

// post sends a message in a session, and ends the session if the server has lost it.
func (b *bridge) post(
	ctx context.Context, s *session, header http.Header, message frame.Message, repeatable bool,
) (*http.Response, error) {
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, "+eventStream)
	response, err := b.send(ctx, outgoing{
		http.MethodPost, s.endpoint, header, message.Raw, repeatable, b.Timing.Patience,
	})
	refused, ok := errors.AsType[*statusError](err)
	if ok && refused.isSessionLost(message.ID) && (s.endpoint != nil || header.Get(sessionHeader) != "") {
		s.end(errSessionLost)
		return nil, errSessionLost
	}
	if err == nil {
		select {
		case b.sessions.reachable <- struct{}{}:
		default:
		}
	}
	return response, err
}

// send returns a successful response. It sends again only what the server has not run: a request
// that never left, or one that was turned away for its token or for the spelling of the URL.
func (b *bridge) send(ctx context.Context, request outgoing) (*http.Response, error) {
	for renewals, respelt := 0, false; ; {
		token := b.token(ctx)
		response, err := b.reach(ctx, request, token)
		if err != nil || response.StatusCode/100 == 2 {
			return response, err
		}
		refused := b.refusal(response, request.repeatable)
		switch next := web.Respelt(response); {
		case next != nil && !respelt && request.to == nil:
			b.address.Store(next)
			respelt = true
		case next != nil && !respelt:
			request.to, respelt = next, true
		case b.Tokens == nil || !refused.isAboutToken():
			return nil, refused
		case renewals == maxRenewals:
			return nil, b.Tokens.GiveUp(ctx, response)
		default:
			if better, err := b.Tokens.Refused(ctx, token, response); !better {
				return nil, b.eitherRemedy(token, refused, err)
			}
			renewals++
		}
	}
}

// eitherRemedy names the headers too where no token was sent, since a 401 does not say whether it is a key that is
// wrong.
func (b *bridge) eitherRemedy(token string, refused *statusError, signIn error) error {
	if signIn == nil {
		return refused
	}
	if token != "" || len(b.Headers) == 0 {
		return signIn
	}
	return fmt.Errorf("%w. If the server takes a key in a header instead, it has refused that key: check its secret",
		signIn)
}

func (b *bridge) token(ctx context.Context) string {
	if b.Tokens == nil {
		return ""
	}
	return b.Tokens.Token(ctx)
}

// reach returns any response, and backs off while there is none.
func (b *bridge) reach(ctx context.Context, request outgoing, token string) (*http.Response, error) {
	start := time.Now()
	for tries := 0; ; tries++ {
		response, left, err := b.try(ctx, request, token)
		switch {
		case err == nil:
			return response, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case left && !request.repeatable:
			return nil, remedy.With(
				fmt.Errorf("the connection to %s broke: %s", b.host(), b.excerpt(cmp.Or(errors.Unwrap(err), err).Error())),
				"%s", checkEffect)
		}
		pause := b.Timing.delay(tries)
		if !web.IsPassing(err) || tries == maxTries || time.Since(start)+pause > request.patience || !sleep(ctx, pause) {
			return nil, err
		}
	}
}

// try makes one HTTP request. With an error, left says whether any of the body may have gone out.
func (b *bridge) try(ctx context.Context, request outgoing, token string) (_ *http.Response, left bool, _ error) {
	header := b.header.Clone()
	maps.Copy(header, request.header)
	if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	prepared := &http.Request{Method: request.method, URL: cmp.Or(request.to, b.address.Load()), Header: header}
	body := &onceBody{text: bytes.NewReader(request.body)}
	if request.body != nil {
		// Without GetBody, net/http cannot send it again by itself.
		prepared.Body, prepared.ContentLength = io.NopCloser(body), int64(len(request.body))
	}
	response, err := b.web.Do(prepared.WithContext(ctx))
	return response, err != nil && !body.withdraw(), err
}

// onceBody is a body that either begins to be read or is withdrawn, which proves that the server never had it.
type onceBody struct {
	text  io.Reader
	state atomic.Int32
}

const (
	unread int32 = iota
	begun
	withdrawn
)

func (o *onceBody) Read(p []byte) (int, error) {
	o.state.CompareAndSwap(unread, begun)
	if o.state.Load() == withdrawn {
		return 0, io.ErrClosedPipe
	}
	return o.text.Read(p)
}

func (o *onceBody) withdraw() bool { return o.state.CompareAndSwap(unread, withdrawn) }

// snippet reads the start of a body and closes it, so that the connection serves again.
// It does not wait long for a server that keeps the body open.
func snippet(response *http.Response) []byte {
	defer response.Body.Close()
	defer time.AfterFunc(lingering, func() { response.Body.Close() }).Stop()
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody))
	return body
}
