package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/remote/web"
	"mcpm/spec/remedy"
	"mcpm/spec/stack"
)

// minPathSecretLength is the length from which a segment of the URL's path is treated as a secret key.
const minPathSecretLength = 16

// bridge is the state of one connection between a stdio client and an HTTP server.
type bridge struct {
	Config
	web *web.Client
	// header holds the configured headers, which go with every request.
	header http.Header
	// address is the server's URL, updated if the server redirects to add or remove a trailing slash.
	address atomic.Pointer[url.URL]
	// legacy is true if the server uses the legacy SSE transport.
	legacy atomic.Bool
	// lastRevision is the protocol revision named in the client's last request, or "" if that request named none.
	lastRevision atomic.Pointer[string]

	// ctx is cancelled when the bridge stops. Every goroutine belongs to foreground, if the client waits for its
	// result, or to background.
	ctx                    context.Context
	stop                   context.CancelCauseFunc
	foreground, background sync.WaitGroup
	// handshakeDone is closed once the handshake messages read so far have been sent. Only the goroutine that reads
	// from the client uses this field.
	handshakeDone chan struct{}

	sessions       sessionState
	calls          callTable
	serverRequests serverRequestTable
	settings       settingTable
	tools          toolCache

	// writeMu protects out, which is the client's input. logMu protects Log.
	writeMu sync.Mutex
	out     io.Writer
	logMu   sync.Mutex
}

func newBridge(config Config, out io.Writer) (*bridge, error) {
	header, err := parseHeaders(config.Headers)
	if err != nil {
		return nil, err
	}
	client, err := web.New(config.URL, config.TLSPin, config.Network)
	if err != nil {
		return nil, err
	}
	if _, hasAuthorization := header["Authorization"]; hasAuthorization {
		config.Tokens = nil
	}
	config.Timing = config.Timing.withDefaults()
	b := &bridge{Config: config, web: client, header: header, out: out, handshakeDone: make(chan struct{})}
	close(b.handshakeDone)
	b.sessions.startLock, b.sessions.reachable = make(chan struct{}, 1), make(chan struct{}, 1)
	b.address.Store(client.Server())
	b.legacy.Store(config.Transport == stack.TransportSSE)
	return b, nil
}

// run serves the client until it disconnects, waits for the outstanding replies, and ends the session.
func (b *bridge) run(ctx context.Context, in io.Reader) error {
	b.ctx, b.stop = context.WithCancelCause(ctx)
	lines := make(chan clientLine)
	go readLines(b.ctx, in, lines)
	err := b.serve(lines)
	b.calls.abandon(func(c *call) bool { return c.Method == mcp.Listen })
	for _, request := range b.serverRequests.close() {
		b.declineServerRequest(request)
	}
	drainTimer := time.AfterFunc(b.Timing.Drain, func() {
		b.calls.failAll(remedy.With(
			fmt.Errorf("%s did not answer within %s after the client disconnected", b.host(), b.Timing.Drain),
			adviceMayHaveRun))
	})
	b.foreground.Wait()
	drainTimer.Stop()
	last := b.sessions.live()
	if err == nil {
		err = context.Cause(b.ctx)
	}
	b.stop(nil)
	b.background.Wait()
	b.endSession(context.WithoutCancel(ctx), last)
	return err
}

// clientLine is one result of reading from the client.
type clientLine struct {
	text []byte
	err  error
}

// readLines sends the client's lines to a channel until the input ends or fails. It continues after a line that is too
// long.
func readLines(ctx context.Context, in io.Reader, lines chan<- clientLine) {
	for reader := frame.NewReader(in); ; {
		text, err := reader.Next()
		select {
		case lines <- clientLine{bytes.Clone(text), err}:
		case <-ctx.Done():
			return
		}
		if err != nil && !errors.As(err, new(*frame.TooLongError)) {
			return
		}
	}
}

// serve dispatches the client's lines. It never waits for the server, so the client can always write.
func (b *bridge) serve(lines <-chan clientLine) error {
	for {
		select {
		case <-b.ctx.Done():
			return nil
		case line := <-lines:
			switch tooLong, isTooLong := errors.AsType[*frame.TooLongError](line.err); {
			case isTooLong:
				b.refuseUnreadable(tooLong.Messages, mcp.CodeInvalidRequest, tooLong, b.write)
			case errors.Is(line.err, io.EOF):
				return nil
			case line.err != nil:
				return fmt.Errorf("cannot read from the client: %w", line.err)
			case len(bytes.TrimSpace(line.text)) > 0:
				b.fromClient(line.text)
			}
		}
	}
}

// write sends one frame to the client. It removes line breaks, which in valid JSON can only be white space.
func (b *bridge) write(value frame.Value) {
	line := append(make([]byte, 0, len(value)+1), value...)
	if bytes.IndexByte(line, '\n') >= 0 || bytes.IndexByte(line, '\r') >= 0 {
		line = slices.DeleteFunc(line, func(c byte) bool { return c == '\n' || c == '\r' })
	}
	b.writeMu.Lock()
	defer b.writeMu.Unlock()
	if _, err := b.out.Write(append(line, '\n')); err != nil {
		b.stop(fmt.Errorf("cannot write to the client: %w", err))
	}
}

// logf writes a line to the log, unless the bridge has stopped.
func (b *bridge) logf(format string, args ...any) {
	if b.Log == nil || b.ctx.Err() != nil {
		return
	}
	b.logMu.Lock()
	defer b.logMu.Unlock()
	fmt.Fprintf(b.Log, "mcpm: "+format+"\n", args...)
}

// excerpt shortens and redacts a server's text for use in an error. Servers often quote the key that they refused.
func (b *bridge) excerpt(text string) string { return web.Excerpt(text, b.secrets()...) }

// secrets returns the values that must not appear in a message: headers, tokens, and any key in the URL.
func (b *bridge) secrets() []string {
	var secrets []string
	for _, value := range b.Headers {
		secrets = append(append(secrets, value), strings.Fields(value)...)
	}
	for _, values := range b.web.Server().Query() {
		secrets = append(secrets, values...)
	}
	for segment := range strings.SplitSeq(b.web.Server().EscapedPath(), "/") {
		if len(segment) >= minPathSecretLength {
			secrets = append(secrets, segment)
		}
	}
	if b.Tokens != nil {
		secrets = append(secrets, b.Tokens.Secrets()...)
	}
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "Bearer" })
}

func (b *bridge) host() string { return b.address.Load().Host }
