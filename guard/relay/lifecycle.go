package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/term"
)

// quiet is how long a pipe must be silent before what it has given counts as all for now.
const quiet = 200 * time.Millisecond

func (s *session) run(ctx context.Context, server Server, in io.Reader, out, log io.Writer) (status int, err error) {
	newFramePipe := newPipe
	if s.SeparateProcess {
		newFramePipe = newUnpolledPipe
	}
	stdin, stdout, stderr := newFramePipe(), newFramePipe(), newPipe()
	defer closeAll(stdin.r, stdin.w, stdout.r, stdout.w, stderr.r, stderr.w)
	if err := errors.Join(stdin.err, stdout.err, stderr.err); err != nil {
		return 0, fmt.Errorf("cannot make the pipes to %s: %w", s.Name, err)
	}
	s.client.out, s.server.out, s.log = newOutbox(out), newOutbox(stdin.w), newOutbox(log)
	var adjourn func()
	s.sitting, adjourn = context.WithCancel(ctx)
	defer s.hearings.Wait()
	defer adjourn()

	output, diagnostics := &source{file: stdout.r}, &source{file: stderr.r}
	hungUp := start(func() {
		s.pump(s.client, in)
		s.locked(func() { s.depart(s.client, "mcpm guard: the client has hung up.") })
	})
	output.done = start(func() { s.pump(s.server, output) })
	diagnostics.done = start(func() { s.copyLog(diagnostics) })

	running, stop := context.WithCancel(ctx)
	defer stop()
	go s.shutDown(running, stop, s.awaitHangUp(running, hungUp, out), output.done, stdin.w)
	status, err = server(running, stdin.r, stdout.w, stderr.w)
	stop()
	closeAll(stdin.r, stdout.w, stderr.w)

	// A client that has sent a signal may never read again.
	if status > 128 {
		ctx = running
	}
	lingering, cancel := lingerAfter(ctx, s.patience.exit)
	defer cancel()
	output.drain(lingering)
	diagnostics.drain(lingering)
	s.locked(func() { s.depart(s.server, s.epitaph(status, err)) })
	if file, ok := in.(*os.File); err != nil && (!ok || !term.IsTerminal(int(file.Fd()))) {
		select {
		case <-hungUp:
		case <-ctx.Done():
		}
	}
	s.locked(func() {
		s.reportTallies()
		s.meter.Close()
		s.over = true
	})
	select {
	case <-start(func() { s.client.out.close(); s.log.close() }):
	case <-lingering.Done():
	}
	return status, err
}

func (s *session) epitaph(status int, err error) string {
	if err != nil {
		return "mcpm: " + string(s.redacted([]byte(err.Error())))
	}
	return fmt.Sprintf("mcpm guard: the server ended with status %d before it answered.\nIts log may say why. "+
		"Reconnect to start it again.", status)
}

// awaitHangUp also looks at the client's other pipe: the end of its input
// may lie behind a message that the server does not read.
func (s *session) awaitHangUp(ctx context.Context, inputEnded <-chan struct{}, out io.Writer) <-chan struct{} {
	return start(func() {
		for file, isFile := out.(*os.File); !isFile || !lostItsReader(file); {
			select {
			case <-inputEnded:
				return
			case <-ctx.Done():
				return
			case <-time.After(s.patience.replies):
			}
		}
	})
}

// shutDown ends the server in the protocol's order, once either side can no longer be heard.
func (s *session) shutDown(running context.Context, stop func(), hungUp, silenced <-chan struct{}, stdin *os.File) {
	select {
	case <-running.Done():
		return
	case <-silenced:
	case <-s.client.out.broken:
	case <-hungUp:
		select {
		case <-s.settled:
		case <-silenced:
		case <-time.After(s.patience.replies):
		}
	}
	go func() {
		s.server.out.close()
		stdin.Close()
	}()
	select {
	case <-running.Done():
	case <-time.After(s.patience.exit):
		stop()
	}
}

// lingerAfter returns a context that ends a while after ctx does.
func lingerAfter(ctx context.Context, while time.Duration) (context.Context, func()) {
	later, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(while, cancel) })
	return later, func() { forget(); cancel() }
}

func start(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}

// source is an output of the server.
type source struct {
	file    *os.File
	reading atomic.Bool
	// done is closed when all of it has been dealt with.
	done <-chan struct{}
}

func (s *source) Read(p []byte) (int, error) {
	s.reading.Store(true)
	defer s.reading.Store(false)
	return s.file.Read(p)
}

// drain waits for what an ended server has written, but not for a daemon of its that holds the pipe open.
func (s *source) drain(ctx context.Context) {
	for idle := 0; idle < 3; idle++ {
		select {
		case <-s.done:
			return
		case <-ctx.Done():
			return
		case <-time.After(quiet):
		}
		if !s.reading.Load() {
			idle = -1
		}
	}
}
