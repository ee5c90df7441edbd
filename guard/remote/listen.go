package remote

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"
)

// headStart is how long requests wait for the standing stream, without which a server's early messages are lost.
// It is short because some servers send no headers before their first event.
const headStart = 200 * time.Millisecond

// keepListening starts, once, to hold a stream open for what the server says of its own accord.
func (b *bridge) keepListening() {
	b.sessions.keeper.Do(func() {
		tried := make(chan struct{})
		b.background.Go(func() { b.keep(sync.OnceFunc(func() { close(tried) })) })
		select {
		case <-tried:
		case <-time.After(headStart):
		}
	})
}

// standing is what is known of the standing stream of one session.
type standing struct {
	session *session
	at      position
	opened  bool
	// wasDown is set when the server could not be reached. One without sessions shows no other sign of a restart.
	wasDown bool
}

// keep connects again whenever the stream ends. After maxTries it rests until the server takes a request.
func (b *bridge) keep(tried func()) {
	var stream standing
	for tries := 0; b.life.Err() == nil; tries++ {
		lasted, err := b.listen(&stream, tried)
		tried()
		if lasted > maxTries*b.Timing.FirstDelay {
			tries = 0
		}
		if tries < maxTries {
			sleep(b.life, b.pause(stream.at, tries))
			continue
		}
		b.logf("stopped listening to %s until it answers a request: %v", b.host(), err)
		select {
		case <-b.sessions.reachable:
		default:
		}
		select {
		case <-b.sessions.reachable:
			tries = -1
		case <-b.life.Done():
		}
	}
}

// listen returns when the stream has ended, and says for how long it stood.
func (b *bridge) listen(stream *standing, tried func()) (time.Duration, error) {
	s, err := b.session(b.life)
	if err != nil {
		return 0, err
	}
	if s != stream.session {
		*stream = standing{session: s} // An event's id means nothing in another session.
	}
	start := time.Now()
	if s.endpoint == nil {
		response, err := b.openStream(s.life, s, stream.at, 0)
		if err == nil {
			defer response.Body.Close()
			if stream.wasDown {
				b.announceChange(s)
			}
			stream.opened, stream.wasDown = true, false
			s.listening.Store(true)
			defer s.listening.Store(false)
			tried()
			err = readEvents(response.Body, &stream.at, onMessage(func(payload []byte) { b.receive(s, payload, nil) }))
			return time.Since(start), err
		}
		refused, _ := errors.AsType[*statusError](err)
		switch {
		case refused == nil || refused.status >= http.StatusInternalServerError:
			stream.wasDown = stream.opened
			return 0, err
		case stream.opened:
			if refused.isSessionLost(nil) && s.header().Get(sessionHeader) != "" {
				s.end(errSessionLost)
			}
			return 0, err
		}
		// It offers no stream. Many a server says so with 404, which here is no lost session.
	}
	tried()
	<-s.life.Done()
	return time.Since(start), context.Cause(s.life)
}

// pause is the back-off, or the time that the server asked for.
func (b *bridge) pause(at position, tries int) time.Duration {
	if at.retry > 0 && tries == 0 {
		return min(at.retry, b.Timing.MaxDelay)
	}
	return max(b.Timing.delay(tries), min(at.retry, b.Timing.MaxDelay))
}

func (b *bridge) openStream(
	ctx context.Context, s *session, at position, patience time.Duration,
) (*http.Response, error) {
	header := s.header()
	header.Set("Accept", eventStream)
	if b.Resume && at.lastID != "" {
		header.Set(lastEventHeader, at.lastID)
	}
	response, err := b.send(ctx, outgoing{method: http.MethodGet, header: header, repeatable: true, patience: patience})
	if err == nil && !isEventStream(response) {
		response.Body.Close()
		return nil, &statusError{
			status: response.StatusCode,
			text:   b.host() + " answered with something other than a stream of events\n" + checkURL,
		}
	}
	return response, err
}
