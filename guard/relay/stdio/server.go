package stdio

import (
	"context"
	"errors"
	"io"
	"os"
	"time"
)

// ServerPipes holds the standard input, output and error of one run of a server.
type ServerPipes struct {
	// Input writes to the server.
	Input                 *Outbox
	stdin, stdout, stderr Pipe
	// errorsRead is closed when RunOptions.ReadErrors has returned.
	errorsRead <-chan struct{}
}

// NewServerPipes makes the pipes. If unpolled is true, those for messages bypass Go's poller (see [NewUnpolledPipe]).
func NewServerPipes(unpolled bool) (*ServerPipes, error) {
	newMessagePipe := NewPipe
	if unpolled {
		newMessagePipe = NewUnpolledPipe
	}
	p := &ServerPipes{stdin: newMessagePipe(), stdout: newMessagePipe(), stderr: NewPipe()}
	if err := errors.Join(p.stdin.Err, p.stdout.Err, p.stderr.Err); err != nil {
		p.Close()
		return nil, err
	}
	p.Input = NewOutbox(p.stdin.W)
	return p, nil
}

// Close closes all the pipes.
func (p *ServerPipes) Close() {
	CloseAll(p.stdin.R, p.stdin.W, p.stdout.R, p.stdout.W, p.stderr.R, p.stderr.W)
}

// RunOptions says what to do with a server's output, and when to stop the server.
type RunOptions struct {
	// ReadOutput and ReadErrors each run in a goroutine, and must read to the end.
	ReadOutput, ReadErrors func(io.Reader)
	// When EndInput is closed, the server's input is closed too, with no deadline for its exit.
	EndInput <-chan struct{}
	// The server is asked to exit when either of these channels is closed.
	Stop, ClientGone <-chan struct{}
	// Grace is how long the server then has to exit.
	Grace time.Duration
}

// Run runs a server until it has exited and its output has been handled. It stops the server in the order that MCP
// prescribes: it closes the server's input, waits, and then cancels the server's context.
func (p *ServerPipes) Run(
	ctx context.Context, server func(ctx context.Context, stdin, stdout, stderr *os.File) (int, error),
	options RunOptions,
) (status int, err error) {
	output, errorOutput := &Output{File: p.stdout.R}, &Output{File: p.stderr.R}
	output.Done = Go(func() { options.ReadOutput(output) })
	errorOutput.Done = Go(func() { options.ReadErrors(errorOutput) })
	p.errorsRead = errorOutput.Done

	running, kill := context.WithCancel(ctx)
	exiting := Go(func() {
		select {
		case <-running.Done():
			return
		case <-output.Done:
		case <-options.Stop:
		case <-options.ClientGone:
		}
		time.AfterFunc(options.Grace, kill)
	})
	go func() {
		select {
		case <-exiting:
		case <-options.EndInput:
		}
		p.Input.Close()
		p.stdin.W.Close()
	}()
	status, err = server(running, p.stdin.R, p.stdout.W, p.stderr.W)
	kill()
	CloseAll(p.stdin.R, p.stdout.W, p.stderr.W)
	graceCtx, cancel := GracePeriod(ctx, status, options.Grace)
	defer cancel()
	output.Drain(graceCtx)
	errorOutput.Drain(graceCtx)
	return status, err
}

// ErrorsEnded reports whether ReadErrors has returned. A server's background process can keep the pipe open.
func (p *ServerPipes) ErrorsEnded() bool {
	select {
	case <-p.errorsRead:
		return true
	default:
		return false
	}
}

// GracePeriod returns a context for delivering the last output of a server that has exited with a status. It is
// cancelled the given time after ctx is.
func GracePeriod(ctx context.Context, status int, grace time.Duration) (context.Context, func()) {
	// A status above 128 means that a signal ended the server. A client that sent the signal may never read again, so
	// the period starts now.
	if status > 128 {
		return context.WithTimeout(context.WithoutCancel(ctx), grace)
	}
	graceCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stopWaiting := context.AfterFunc(ctx, func() { time.AfterFunc(grace, cancel) })
	return graceCtx, func() { stopWaiting(); cancel() }
}

// Go runs f in a goroutine, and returns a channel that is closed when f returns.
func Go(f func()) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		f()
	}()
	return done
}
