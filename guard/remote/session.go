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
	"mcpm/guard/mcp"
	"mcpm/spec/remedy"
)

// endSessionTimeout limits the request that tells the server that a session has ended.
const endSessionTimeout = time.Second

var errSessionLost = remedy.With(errors.New("the server no longer knows the session"),
	"Try again, or restart the server in your client")

// session is one MCP session with the server. Its id is empty if the server keeps no state.
type session struct {
	ctx context.Context
	end context.CancelCauseFunc
	// endpoint is the URL to which messages are posted in a legacy SSE session. Otherwise it is nil.
	endpoint *url.URL
	// id and initResult come from the reply to the handshake. listening is true while the listening stream is open.
	id         atomic.Pointer[string]
	initResult atomic.Pointer[initResult]
	listening  atomic.Bool
}

// initResult holds the parts of an initialize result that the bridge needs.
type initResult struct {
	revision string
	// listChanged holds the list_changed notification for each list that the server offers.
	listChanged []string
}

func parseInitResult(result frame.Value) *initResult {
	parsed := &initResult{revision: result.Get("protocolVersion").Text()}
	for _, list := range [][2]string{
		{"tools", mcp.ToolsChanged}, {"prompts", mcp.PromptsChanged}, {"resources", mcp.ResourcesChanged},
	} {
		if capability, notification := list[0], list[1]; result.Get("capabilities").Get(capability) != nil {
			parsed.listChanged = append(parsed.listChanged, notification)
		}
	}
	return parsed
}

func (s *session) revision() string {
	if parsed := s.initResult.Load(); parsed != nil {
		return parsed.revision
	}
	return ""
}

// header returns the headers that identify the session and its revision.
func (s *session) header() http.Header {
	header := http.Header{}
	if id := s.id.Load(); id != nil && *id != "" {
		header.Set(mcp.SessionHeader, *id)
	}
	if revision := s.revision(); revision != "" {
		header.Set(mcp.RevisionHeader, revision)
	}
	return header
}

// sessionState holds the current session, and the client's handshake for starting a new one.
type sessionState struct {
	current atomic.Pointer[session]
	// startLock is a cancellable mutex that is held while a session is started. It protects initParams and revision.
	startLock chan struct{}
	// initParams holds the parameters of the client's initialize request, and revision is the revision that the
	// client was told.
	initParams frame.Value
	revision   string

	listenOnce sync.Once
	// reachable is signalled whenever the server accepts a message.
	reachable chan struct{}
}

// live returns the current session, or nil if there is none or it has ended.
func (state *sessionState) live() *session {
	if s := state.current.Load(); s != nil && s.ctx.Err() == nil {
		return s
	}
	return nil
}

// lock takes startLock, unless ctx is cancelled first.
func (state *sessionState) lock(ctx context.Context) (release func(), err error) {
	select {
	case state.startLock <- struct{}{}:
		return func() { <-state.startLock }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// newSession returns a session that has had no handshake yet. For legacy SSE, it opens the session's stream. It returns
// the session even with an error, so that the caller can end it.
func (b *bridge) newSession(ctx context.Context, legacy bool) (*session, error) {
	s := &session{}
	s.ctx, s.end = context.WithCancelCause(b.ctx)
	if legacy {
		return s, b.openLegacy(ctx, s)
	}
	return s, nil
}

// endSession ends a session and tells the server, ignoring any failure.
func (b *bridge) endSession(ctx context.Context, s *session) {
	if s == nil {
		return
	}
	s.end(errSessionLost)
	if header := s.header(); header.Get(mcp.SessionHeader) != "" {
		ctx, cancel := context.WithTimeout(ctx, endSessionTimeout)
		defer cancel()
		response, _, err := b.sendOnce(ctx, outgoing{method: http.MethodDelete, header: header}, b.token(ctx))
		if err == nil {
			response.Body.Close()
		}
	}
}
