package relay

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"mcpm/guard/relay/stdio"
)

// run starts the server, relays until it has exited, and then delivers the remaining output.
func (s *session) run(ctx context.Context, server Server, in io.Reader, out, log io.Writer) (status int, err error) {
	newFramePipe := stdio.NewPipe
	if s.SeparateProcess {
		newFramePipe = stdio.NewUnpolledPipe
	}
	stdin, stdout, stderr := newFramePipe(), newFramePipe(), stdio.NewPipe()
	defer stdio.CloseAll(stdin.R, stdin.W, stdout.R, stdout.W, stderr.R, stderr.W)
	if err := errors.Join(stdin.Err, stdout.Err, stderr.Err); err != nil {
		return 0, fmt.Errorf("cannot make the pipes to %s: %w", s.Name, err)
	}
	s.client.out, s.server.out, s.log = stdio.NewOutbox(out), stdio.NewOutbox(stdin.W), stdio.NewOutbox(log)
	var stopJudges func()
	s.judgeCtx, stopJudges = context.WithCancel(ctx)
	defer s.judgeRuns.Wait()
	defer stopJudges()

	output, diagnostics := &stdio.Output{File: stdout.R}, &stdio.Output{File: stderr.R}
	hungUp := goWithDone(func() {
		s.pump(s.client, in)
		s.locked(func() { s.markGone(s.client, "mcpm guard: the client has hung up.") })
	})
	output.Done = goWithDone(func() { s.pump(s.server, output) })
	diagnostics.Done = goWithDone(func() { s.newLogWriter().Copy(diagnostics) })

	running, stop := context.WithCancel(ctx)
	defer stop()
	go s.shutDown(running, stop, s.awaitHangUp(running, hungUp, out), output.Done, stdin.W)
	status, err = server(running, stdin.R, stdout.W, stderr.W)
	stop()
	stdio.CloseAll(stdin.R, stdout.W, stderr.W)

	// A status above 128 means that a signal ended the server. A client that sent the signal may never read again, so
	// start the grace period now.
	if status > 128 {
		ctx = running
	}
	graceCtx, cancel := withGracePeriod(ctx, s.timeouts.exit)
	defer cancel()
	output.Drain(graceCtx)
	diagnostics.Drain(graceCtx)
	s.locked(func() { s.markGone(s.server, s.exitMessage(status, err)) })
	if file, ok := in.(*os.File); err != nil && (!ok || !term.IsTerminal(int(file.Fd()))) {
		select {
		case <-hungUp:
		case <-ctx.Done():
		}
	}
	s.locked(func() {
		s.flushCounters()
		s.meter.Close()
		s.ended = true
	})
	select {
	case <-goWithDone(func() { s.client.out.Close(); s.log.Close() }):
	case <-graceCtx.Done():
	}
	return status, err
}

func (s *session) exitMessage(status int, err error) string {
	if err != nil {
		return "mcpm: " + string(s.redactSecrets([]byte(err.Error())))
	}
	return fmt.Sprintf("mcpm guard: the server ended with status %d before it answered.\nIts log may say why. "+
		"Reconnect to start it again.", status)
}

// awaitHangUp returns a channel that is closed when the client disconnects. It also polls the client's output pipe,
// because the end of the client's input may be stuck behind a message that the server does not read.
func (s *session) awaitHangUp(ctx context.Context, inputEnded <-chan struct{}, out io.Writer) <-chan struct{} {
	return goWithDone(func() {
		for file, isFile := out.(*os.File); !isFile || !stdio.ReaderClosed(file); {
			select {
			case <-inputEnded:
				return
			case <-ctx.Done():
				return
			case <-time.After(s.timeouts.replies):
			}
		}
	})
}

// shutDown waits until either side has closed its connection, and then stops the server in the order that MCP
// prescribes: it closes the server's input, waits, and finally calls stop.
func (s *session) shutDown(running context.Context, stop func(), hungUp, outputEnded <-chan struct{}, stdin *os.File) {
	select {
	case <-running.Done():
		return
	case <-outputEnded:
	case <-s.client.out.Broken:
	case <-hungUp:
		select {
		case <-s.drained:
		case <-outputEnded:
		case <-time.After(s.timeouts.replies):
		}
	}
	go func() {
		s.server.out.Close()
		stdin.Close()
	}()
	select {
	case <-running.Done():
	case <-time.After(s.timeouts.exit):
		stop()
	}
}

// withGracePeriod returns a context that is cancelled the given time after ctx is.
func withGracePeriod(ctx context.Context, grace time.Duration) (context.Context, func()) {
	graceCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopWaiting := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return graceCtx, func() { stopWaiting(); cancel() }
}

// goWithDone runs f in a goroutine, and returns a channel that is closed when f returns.
func goWithDone(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}
