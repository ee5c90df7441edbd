package remote

import (
	"context"
	"errors"
	"fmt"

	"mcpm/guard/frame"
	"mcpm/spec/remedy"
)

// handshake starts a session with the client's own initialize, and falls back to legacy SSE.
func (b *bridge) handshake(c *call) error {
	release, err := b.sessions.takeTurn(c.life)
	if err != nil {
		return err
	}
	defer release()
	s, err := b.newSession(c.life, b.legacy.Load())
	if err == nil {
		err = b.exchange(c, s)
	}
	if refused, ok := errors.AsType[*statusError](err); ok && refused.suggestsLegacy() && !b.legacy.Load() {
		s.end(err)
		var legacyErr error
		s, legacyErr = b.newSession(c.life, true)
		if legacyErr == nil {
			b.legacy.Store(true)
			err = b.exchange(c, s)
		} else if !errors.As(legacyErr, new(*statusError)) {
			err = legacyErr
		}
	}
	if s.greeting.Load() == nil {
		s.end(err)
		return err
	}
	b.sessions.hello, b.sessions.agreed = c.Params, s.revision()
	b.endSession(b.life, b.sessions.current.Swap(s))
	return err
}

// session returns the live session. If the last one was lost it starts another, unseen by the client.
func (b *bridge) session(ctx context.Context) (*session, error) {
	if s := b.sessions.live(); s != nil {
		return s, nil
	}
	ctx, cancel := b.briefly(ctx)
	defer cancel()
	release, err := b.sessions.takeTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	if s := b.sessions.live(); s != nil {
		return s, nil
	}
	s, err := b.newSession(ctx, b.legacy.Load())
	if err == nil && b.sessions.hello != nil {
		err = b.replayHandshake(ctx, s)
	}
	if err != nil {
		s.end(err)
		return nil, err
	}
	b.sessions.current.Store(s)
	b.announceChange(s)
	return s, nil
}

// announceChange has the client list again, since a server that restarted may offer other things.
func (b *bridge) announceChange(s *session) {
	if g := s.greeting.Load(); g != nil {
		for _, list := range g.lists {
			b.write(frame.Request(nil, "notifications/"+list+"/list_changed", frame.Value("{}")))
		}
	}
}

func (b *bridge) replayHandshake(ctx context.Context, s *session) error {
	reply, err := b.ask(ctx, s, methodInitialize, b.sessions.hello)
	switch {
	case err != nil:
		return err
	case reply.Error != nil:
		return remedy.With(fmt.Errorf("%s lost the session and refuses a new one: %s", b.host(),
			b.excerpt(reply.Error.Get("message").Text())),
			"Restart the server in your client")
	case s.revision() != b.sessions.agreed:
		return remedy.With(fmt.Errorf("%s lost the session and now speaks another revision of the protocol", b.host()),
			"Restart the server in your client")
	}
	if err := b.tell(ctx, s, frame.Message{
		Raw: frame.Request(nil, methodInitialized, frame.Value("{}")), Method: methodInitialized,
	}); err != nil {
		return err
	}
	b.restoreSettings(ctx, s)
	return nil
}
