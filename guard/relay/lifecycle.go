package relay

import (
	"context"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"mcpm/guard/relay/stdio"
)

// run relays until the session ends, and then delivers the remaining output. in, out and log are connected to the
// client, as mcpm's stdin, stdout and stderr. status is the exit status for mcpm.
func (s *session) run(ctx context.Context, in io.Reader, out, log io.Writer) (status int, err error) {
	s.client.out, s.report.Stderr = stdio.NewOutbox(out), stdio.NewOutbox(log)
	defer s.judgeRuns.Wait()
	sessionCtx, closeSession := context.WithCancel(ctx)
	defer closeSession()
	s.judgeCtx = sessionCtx

	file, isFile := in.(*os.File)
	atTerminal := isFile && term.IsTerminal(int(file.Fd()))
	// A person at a terminal wants to see the server start.
	if atTerminal {
		s.locked(s.supervisor.Start)
	}
	s.locked(s.supervisor.StartIfNeeded)
	first := s.current
	inputEnded := stdio.Go(func() {
		// Until the first run has been launched, the pipe holds the client's messages at no cost.
		if first != nil {
			<-first.launched
		}
		s.pump(s.client, in, nil)
		s.locked(s.onClientGone)
	})
	finished := stdio.Go(func() { s.watchClient(sessionCtx, inputEnded, out) })

	var last exit
	for run := s.nextRun(ctx, finished); run != nil; run = s.nextRun(ctx, finished) {
		last = s.runServer(ctx, run, finished, atTerminal)
		if last.endsSession {
			break
		}
	}
	s.end(ctx, last)
	if last.err != nil && !atTerminal {
		return 1, nil // The client and the log have been given the cause.
	}
	return last.status, last.err
}

// onClientGone is called when the client's input has ended. A guard keeps the server's input open for now, because a
// request that it has set aside may still have to be sent.
func (s *session) onClientGone() {
	const reason = "mcpm: the client has hung up."
	if s.isTransparent() {
		s.client.goneReason = reason
		close(s.current.endInput)
		return
	}
	s.markGone(s.client, reason)
}

// nextRun waits until the supervisor asks for a run of the server. It returns nil if the session is over.
func (s *session) nextRun(ctx context.Context, finished <-chan struct{}) *serverRun {
	select {
	case run := <-s.starts:
		return run
	case <-ctx.Done():
	case <-finished:
	}
	return nil
}

// watchClient follows the applied record until the client has disconnected, and has had time to get its last replies.
// It also polls the client's output pipe, because the end of the client's input may be stuck behind a message that the
// server does not read.
func (s *session) watchClient(ctx context.Context, inputEnded <-chan struct{}, out io.Writer) {
	poll := time.NewTicker(s.timeouts.poll)
	defer poll.Stop()
	for connected := true; connected; {
		select {
		case <-ctx.Done():
			return
		case <-s.client.out.Broken:
			return
		case <-inputEnded:
			connected = false
		case <-poll.C:
			s.locked(s.followRecord)
			file, isFile := out.(*os.File)
			connected = !isFile || !stdio.ReaderClosed(file)
		}
	}
	select {
	case <-ctx.Done():
	case <-s.drained:
	case <-time.After(s.timeouts.replies):
	}
}

// end fails the requests that are still open, and writes the remaining output.
func (s *session) end(ctx context.Context, last exit) {
	s.locked(func() {
		s.markGone(s.server, "mcpm: the session has ended.")
		s.report.Flush()
		s.accounts.Close()
		s.flows.Close()
		s.ended = true
	})
	graceCtx, cancel := stdio.GracePeriod(ctx, last.status, s.timeouts.exit)
	defer cancel()
	select {
	case <-stdio.Go(func() { s.client.out.Close(); s.report.Stderr.Close() }):
	case <-graceCtx.Done():
	}
}
