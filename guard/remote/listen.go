package remote

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"mcpm/guard/mcp"
	"mcpm/spec/remedy"
)

// listenHeadStart is how long requests wait for the listening stream to open, so that the server's early messages
// are not lost. It is short, because some servers send no headers until their first event.
const listenHeadStart = 200 * time.Millisecond

// startListening opens the stream on which the server sends its own requests and notifications. Only the first call
// has an effect.
func (b *bridge) startListening() {
	b.sessions.listenOnce.Do(func() {
		attempted := make(chan struct{})
		b.background.Go(func() { b.listenForever(sync.OnceFunc(func() { close(attempted) })) })
		select {
		case <-attempted:
		case <-time.After(listenHeadStart):
		}
	})
}

// listenState is the state of one session's listening stream.
type listenState struct {
	session  *session
	position streamPosition
	// opened is true if the stream has been opened at least once in this session.
	opened bool
	// wasDown is set if the server could not be reached. For a server without sessions, this is the only sign of a
	// restart.
	wasDown bool
}

// listenForever reconnects whenever the stream ends. After maxTries failures in a row, it waits until the server
// accepts a request. It calls onAttempt after each attempt.
func (b *bridge) listenForever(onAttempt func()) {
	var stream listenState
	for tries := 0; b.ctx.Err() == nil; tries++ {
		openFor, err := b.listen(&stream, onAttempt)
		onAttempt()
		if openFor > maxTries*b.Timing.FirstDelay {
			tries = 0 // The stream was open for a good while, so this was no failure to connect.
		}
		if tries < maxTries {
			sleep(b.ctx, b.reconnectDelay(stream.position, tries))
			continue
		}
		b.logf("stopped listening to %s until it answers a request: %v", b.host(), err)
		select {
		case <-b.sessions.reachable: // Discard a signal from before the failures.
		default:
		}
		select {
		case <-b.sessions.reachable:
			tries = -1
		case <-b.ctx.Done():
		}
	}
}

// listen reads the listening stream until it ends, and returns how long it was open.
func (b *bridge) listen(stream *listenState, onAttempt func()) (time.Duration, error) {
	s, err := b.session(b.ctx)
	if err != nil {
		return 0, err
	}
	if s != stream.session {
		*stream = listenState{session: s} // Event ids are valid only within one session.
	}
	start := time.Now()
	if s.endpoint == nil {
		response, err := b.openStream(s.ctx, s, stream.position, 0)
		if err == nil {
			defer response.Body.Close()
			if stream.wasDown {
				b.notifyListsChanged(s)
			}
			stream.opened, stream.wasDown = true, false
			s.listening.Store(true)
			defer s.listening.Store(false)
			onAttempt()
			err = readEvents(response.Body, &stream.position, onMessage(func(payload []byte) { b.receive(s, payload, nil) }))
			return time.Since(start), err
		}
		statusErr, _ := errors.AsType[*statusError](err)
		switch {
		case statusErr == nil || statusErr.status >= http.StatusInternalServerError:
			stream.wasDown = stream.opened
			return 0, err
		case stream.opened:
			if statusErr.isSessionLost(nil) && s.header().Get(mcp.SessionHeader) != "" {
				s.end(errSessionLost)
			}
			return 0, err
		}
		// The server offers no listening stream. Many servers say so with 404, which here does not mean a lost session.
	}
	onAttempt()
	<-s.ctx.Done()
	return time.Since(start), context.Cause(s.ctx)
}

// reconnectDelay returns the back-off delay, or the delay that the server asked for.
func (b *bridge) reconnectDelay(position streamPosition, tries int) time.Duration {
	if position.retry > 0 && tries == 0 {
		return min(position.retry, b.Timing.MaxDelay)
	}
	return max(b.Timing.delay(tries), min(position.retry, b.Timing.MaxDelay))
}

// openStream opens an event stream with a GET request. It keeps trying to reach the server for retryFor.
func (b *bridge) openStream(
	ctx context.Context, s *session, position streamPosition, retryFor time.Duration,
) (*http.Response, error) {
	header := s.header()
	header.Set("Accept", eventStream)
	if position.lastID != "" {
		header.Set(lastEventHeader, position.lastID)
	}
	response, err := b.send(ctx, outgoing{method: http.MethodGet, header: header, repeatable: true, retryFor: retryFor})
	if err == nil && !isEventStream(response) {
		response.Body.Close()
		problem := fmt.Errorf("%s answered with something other than a stream of events", b.host())
		return nil, &statusError{status: response.StatusCode, message: remedy.With(problem, adviceCheckURL)}
	}
	return response, err
}
