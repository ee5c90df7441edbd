package remote

import (
	"context"
	"errors"
	"fmt"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/spec/remedy"
)

// handshake starts a session with the client's initialize request. It falls back to legacy SSE if the server needs
// that.
func (b *bridge) handshake(c *call) error {
	release, err := b.sessions.lock(c.ctx)
	if err != nil {
		return err
	}
	defer release()
	s, err := b.newSession(c.ctx, b.legacy.Load())
	if err == nil {
		err = b.exchange(c, s)
	}
	if statusErr, ok := errors.AsType[*statusError](err); ok && statusErr.suggestsLegacy() && !b.legacy.Load() {
		s.end(err)
		var legacyErr error
		const legacy = true
		s, legacyErr = b.newSession(c.ctx, legacy)
		if legacyErr == nil {
			b.legacy.Store(true)
			err = b.exchange(c, s)
		} else if !errors.As(legacyErr, new(*statusError)) {
			err = legacyErr
		}
	}
	if s.initResult.Load() == nil {
		s.end(err)
		return err
	}
	b.sessions.initParams, b.sessions.revision = c.Params, s.revision()
	b.endSession(b.ctx, b.sessions.current.Swap(s))
	return err
}

// session returns the current session. If that was lost, it starts a new one by replaying the client's handshake.
func (b *bridge) session(ctx context.Context) (*session, error) {
	if s := b.sessions.live(); s != nil {
		return s, nil
	}
	ctx, cancel := b.withStallTimeout(ctx)
	defer cancel()
	release, err := b.sessions.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if s := b.sessions.live(); s != nil {
		return s, nil
	}
	s, err := b.newSession(ctx, b.legacy.Load())
	if err == nil && b.sessions.initParams != nil {
		err = b.replayHandshake(ctx, s)
	}
	if err != nil {
		s.end(err)
		return nil, err
	}
	b.sessions.current.Store(s)
	b.notifyListsChanged(s)
	return s, nil
}

// notifyListsChanged tells the client that the lists of tools, prompts and resources have changed, because a restarted
// server may offer different ones.
func (b *bridge) notifyListsChanged(s *session) {
	if parsed := s.initResult.Load(); parsed != nil {
		for _, method := range parsed.listChanged {
			b.write(frame.Request(nil, method, frame.Value("{}")))
		}
	}
}

// replayHandshake repeats the client's handshake and settings in a new session. It fails if the server now chooses
// another revision, because the client cannot be told that.
func (b *bridge) replayHandshake(ctx context.Context, s *session) error {
	reply, err := b.sendOwnRequest(ctx, s, mcp.Initialize, b.sessions.initParams)
	switch {
	case err != nil:
		return err
	case reply.Error != nil:
		return remedy.With(fmt.Errorf("%s lost the session and refuses a new one: %s", b.host(),
			b.excerpt(reply.Error.Get("message").Text())),
			"Restart the server in your client")
	case s.revision() != b.sessions.revision:
		return remedy.With(fmt.Errorf("%s lost the session and now speaks another revision of the protocol", b.host()),
			"Restart the server in your client")
	}
	if err := b.sendOneWay(ctx, s, frame.Message{
		Raw: frame.Request(nil, mcp.Initialized, frame.Value("{}")), Method: mcp.Initialized,
	}); err != nil {
		return err
	}
	b.restoreSettings(ctx, s)
	return nil
}
