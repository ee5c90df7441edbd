package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/inspect"
	"mcpm/guard/mcp"
	"mcpm/guard/relay/findings"
	"mcpm/guard/relay/serverlog"
	"mcpm/guard/relay/stdio"
	"mcpm/spec/guarding"
	"mcpm/spec/printable"
)

// warmUpDelay keeps the inspector's preparation from competing with the launch of the server.
const warmUpDelay = 3 * time.Millisecond

// serverRun is one run of the server, from the supervisor's request to start it until its exit.
type serverRun struct {
	prepare func(context.Context) (Prepared, error)
	// delay is how long to wait before the start.
	delay time.Duration
	// launched is closed once the server has been launched, or has failed to. stop is closed to make it exit.
	launched, stop chan struct{}
	// endInput is closed to pass on the end of the client's input.
	endInput chan struct{}
}

// exit is the outcome of a run. err is set only if the server could not be started.
type exit struct {
	status int
	err    error
	// lastLines holds the end of the server's stderr, redacted.
	lastLines []string
	// endsSession is true if the server is not to be started again.
	endsSession bool
}

// runServer carries out one run. finished is closed when the client needs the server no more. atTerminal is true if a
// person started mcpm at a terminal, rather than a client.
func (s *session) runServer(
	ctx context.Context, run *serverRun, finished <-chan struct{}, atTerminal bool,
) (outcome exit) {
	select {
	case <-time.After(run.delay):
	case <-run.stop:
	case <-ctx.Done():
	}
	if !isClosed(run.stop) {
		outcome = s.launch(ctx, run, finished)
	}
	s.locked(func() {
		// End the session if the server exits before its first answer. The client then gives up on it, and shows its user
		// the exit status.
		neverWorked := outcome.err == nil && !s.supervisor.HasAnswered() && !isClosed(run.stop)
		clientLeft := ctx.Err() != nil || isClosed(finished) || isClosed(run.endInput)
		outcome.endsSession = outcome.endsSession || neverWorked || clientLeft || outcome.err != nil && atTerminal
		s.onServerEnded(outcome, atTerminal)
	})
	if !isClosed(run.launched) {
		close(run.launched)
	}
	return outcome
}

// launch prepares and starts the server, and relays its output until it has exited.
func (s *session) launch(ctx context.Context, run *serverRun, finished <-chan struct{}) (outcome exit) {
	// Preparing can wait a long time for the user to unlock a secret.
	preparing, abandon := context.WithCancel(ctx)
	defer abandon()
	go func() {
		select {
		case <-run.stop:
		case <-finished:
		case <-preparing.Done():
		}
		if !isClosed(run.launched) {
			abandon()
		}
	}()
	prepared, err := run.prepare(preparing)
	switch {
	case err == nil:
	case isClosed(run.stop):
		return exit{}
	case preparing.Err() != nil:
		return exit{err: errors.New("the session ended before the server had started")}
	default:
		return exit{err: err}
	}
	defer func() { outcome.endsSession = prepared.OnExit(outcome.status, outcome.err) }()
	pipes, err := stdio.NewServerPipes(prepared.Config.SeparateProcess)
	if err != nil {
		return exit{err: fmt.Errorf("cannot make the pipes to %s: %w", prepared.Config.Name, err)}
	}
	defer pipes.Close()
	var diagnostics *serverlog.Writer
	s.locked(func() {
		s.configure(prepared.Config)
		s.server.out, diagnostics = pipes.Input, s.newLogWriter()
		time.AfterFunc(warmUpDelay, s.inspector.WarmUp)
		s.supervisor.Started(prepared.IsPrivate)
	})
	close(run.launched)
	outcome.status, outcome.err = pipes.Run(ctx, prepared.Run, stdio.RunOptions{
		ReadOutput: func(output io.Reader) { s.pump(s.server, output, run) }, ReadErrors: diagnostics.Copy,
		EndInput: run.endInput, Stop: run.stop, ClientGone: finished, Grace: s.timeouts.exit,
	})
	if pipes.ErrorsEnded() {
		outcome.lastLines = diagnostics.LastLines()
	}
	return outcome
}

// onServerEnded fails the requests that the server can no longer answer. None is ever repeated, because the server may
// have carried it out.
func (s *session) onServerEnded(outcome exit, atTerminal bool) {
	cause := s.exitMessage(outcome)
	if outcome.err != nil && !atTerminal {
		s.report.Stderr.Queue([]byte(printable.Line(cause)))
	}
	s.current, s.server.out = nil, stdio.NewOutbox(io.Discard)
	if outcome.endsSession {
		s.supervisor.Close()
		s.markGone(s.server, cause)
		return
	}
	// The exit loses every request except those that wait for the next start, those whose reply has come, and
	// subscriptions, which the supervisor renews.
	var lost []*exchange
	for _, ex := range s.client.requests {
		if !ex.awaitsServer && ex.stage != answered && (ex.Request != mcp.Listen || !ex.inFlight()) {
			lost = append(lost, ex)
		}
	}
	s.releaseMemory.Reset(releaseDelay)
	s.cancelServerRequests()
	s.configure(s.setup.Config)
	s.supervisor.Ended(cause)
	s.failAll(lost, cause)
}

// exitMessage returns the error text for the requests that a server's exit has left unanswered.
func (s *session) exitMessage(outcome exit) string {
	switch {
	case outcome.err != nil:
		return "mcpm: " + string(s.report.RedactSecrets([]byte(strings.ReplaceAll(outcome.err.Error(), "\n", ". "))))
	case s.setup.Plan.Refusal != "":
		return s.setup.Plan.Refusal
	}
	message := fmt.Sprintf("mcpm: the server ended with status %d before it answered.\n", outcome.status)
	output, failure := outcome.lastLines, s.supervisor.FailedStart()
	switch {
	case outcome.endsSession:
		message += "Reconnect to start it again."
	case failure == nil:
		message += "If this was a call, it may have been carried out, so check before you repeat it. " +
			"The next request starts the server again."
	default:
		message = fmt.Sprintf("mcpm: the server could not be started, because %s.\nThis request was not carried out, and "+
			`the next one tries again. If that fails too, ask the user to run "mcpm doctor --handshake".`,
			cmp.Or(failure.Reason, fmt.Sprintf("it ended with status %d", outcome.status)))
		output = append(output, s.report.Sanitize(failure.ServerError, findings.MaxShown))
	}
	return message + s.exitDetails(strings.TrimSpace(strings.Join(output, "\n")),
		failure != nil || !s.supervisor.HasAnswered())
}

// exitDetails returns a server's last output, and what its sandbox refused it. A model reads them, so they must pass
// the same rules as a result. atStart is true if the server failed while it started.
func (s *session) exitDetails(output string, atStart bool) string {
	if output != "" {
		output = "\nIts last output was:\n" + output
	}
	details := &message{Message: reparse(frame.ErrorReply(frame.Value("0"), mcp.CodeInternalError, output))}
	// Any refusal could explain a failed start, but only one that the output names could explain a later crash.
	since := time.Now()
	if atStart {
		since = time.Time{}
	}
	if s.ExplainError != nil {
		details.edit(s.ExplainError(details.Message, since))
	}
	if s.inspector.FromServer(details.Message, mcp.CallTool, nil).Action.Stricter(guarding.Warn) {
		return ""
	}
	return details.Error.Get("message").Text()
}

// newLogWriter returns a writer for the server's free text, which logs an event for each secret that it redacts.
func (s *session) newLogWriter() *serverlog.Writer {
	return &serverlog.Writer{
		Log: s.report.Stderr, Verbatim: s.Unguarded, Redactor: s.report.Redactor, Secrets: s.Secrets, OnLeak: s.logLeaks,
		OnLines: s.OnLogLines,
	}
}

// logLeaks logs an event for each credential that was found in the server's log.
func (s *session) logLeaks(leaks []inspect.Finding) {
	s.locked(func() {
		for _, f := range leaks {
			leak := findings.Finding{Rule: f.Rule, Action: f.Action, Note: "in the server's log"}
			s.report.Log(findings.Subject{}, leak)
		}
	})
}
