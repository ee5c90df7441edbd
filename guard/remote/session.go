package remote

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"mcpm/guard/frame"
	"mcpm/spec/remedy"
)

const (
	// farewell is how long the end of a session may delay the bridge's own.
	farewell = time.Second

	toolsChanged = "notifications/tools/list_changed"
)

var errSessionLost = remedy.With(errors.New("the server no longer knows the session"),
	"Try again, or restart the server in your client")

// session is what the server remembers of the bridge. A server may remember nothing, and give no id.
type session struct {
	life context.Context
	end  context.CancelCauseFunc
	// endpoint is where a legacy server takes messages, and nil for any other.
	endpoint  *url.URL
	id        atomic.Pointer[string]
	greeting  atomic.Pointer[greeting]
	listening atomic.Bool
}

// greeting is what the bridge needs of an initialize result.
type greeting struct {
	revision string
	lists    []string
}

func greetingOf(result frame.Value) *greeting {
	g := &greeting{revision: result.Get("protocolVersion").Text()}
	for _, list := range []string{"tools", "prompts", "resources"} {
		if result.Get("capabilities").Get(list) != nil {
			g.lists = append(g.lists, list)
		}
	}
	return g
}

func (s *session) revision() string {
	if g := s.greeting.Load(); g != nil {
		return g.revision
	}
	return ""
}

func (s *session) header() http.Header {
	header := http.Header{}
	if id := s.id.Load(); id != nil && *id != "" {
		header.Set(sessionHeader, *id)
	}
	if revision := s.revision(); revision != "" {
		header.Set(revisionHeader, revision)
	}
	return header
}

// sessions is the session in use, and what it takes to start another.
type sessions struct {
	current atomic.Pointer[session]
	// turn is held while a session is started. It guards hello and agreed.
	turn chan struct{}
	// hello is the parameters of the client's initialize, and agreed the revision that it was told.
	hello  frame.Value
	agreed string

	keeper sync.Once
	// reachable is signalled when the server takes a message.
	reachable chan struct{}
}

func (t *sessions) live() *session {
	if s := t.current.Load(); s != nil && s.life.Err() == nil {
		return s
	}
	return nil
}

func (t *sessions) takeTurn(ctx context.Context) (release func(), err error) {
	select {
	case t.turn <- struct{}{}:
		return func() { <-t.turn }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (b *bridge) newSession(ctx context.Context, legacy bool) (*session, error) {
	s := &session{}
	s.life, s.end = context.WithCancelCause(b.life)
	if legacy {
		return s, b.openLegacy(ctx, s)
	}
	return s, nil
}

// endSession tells the server, as a courtesy.
func (b *bridge) endSession(ctx context.Context, s *session) {
	if s == nil {
		return
	}
	s.end(errSessionLost)
	if header := s.header(); header.Get(sessionHeader) != "" {
		ctx, cancel := context.WithTimeout(ctx, farewell)
		defer cancel()
		if response, _, err := b.try(ctx, outgoing{method: http.MethodDelete, header: header}, b.token(ctx)); err == nil {
			response.Body.Close()
		}
	}
}
