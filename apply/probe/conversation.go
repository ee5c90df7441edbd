package probe

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"mcpm/guard/frame"
	"mcpm/guard/mcp"
	"mcpm/guard/relay"
)

const (
	// answerTimeout is how long a server normally has to give all its answers.
	answerTimeout = 15 * time.Second
	// slowStartTimeout is the limit in a capture, for a server that gives no sign of being stuck.
	slowStartTimeout = time.Minute
	// pipeGrace is how long a pipe is still read after its server has exited. A container engine's helper processes
	// may keep the pipe open.
	pipeGrace = time.Second
)

// Failure is the error for a server that started but did not answer as expected.
type Failure struct { //nolint:errname // "Failure" already names an error.
	// Reason is a phrase such as "it exited with status 1". mcpm writes it, so it is the same on every machine.
	Reason string
	// Output holds the last lines that the server wrote. They may contain its secrets.
	Output []string
	// Log holds more of those lines, for finding the cause.
	Log []string
	// RefusedHosts lists the hosts that the sandbox kept the server from.
	RefusedHosts []string
	TimedOut     bool
}

func (f *Failure) Error() string { return f.Reason }

var (
	errExited  = errors.New("the server ended")
	errNoReply = errors.New("the server gave no answer")
)

// rpcError is an error reply from the server.
type rpcError struct {
	method, message string
	code            int
}

func (r *rpcError) Error() string { return fmt.Sprintf("it answered %s with an error", r.method) }

// conversation is a minimal MCP client for one run of a server.
type conversation struct {
	requests *os.File
	messages <-chan frame.Message
	lastID   int
	// meta holds the JSON members that every request of a stateless session carries, followed by a comma. It is empty
	// in a session that began with a handshake.
	meta string
	// listChanged is true if the server has announced a change to a list.
	listChanged bool
}

// converse starts a server, calls talk, and stops the server when talk returns. Any error is a *[Failure], unless the
// server could not be started. monitor collects the server's output, and decides how long to wait for it.
func converse(
	ctx context.Context, server relay.Server, monitor *watcher, talk func(context.Context, *conversation) error,
) error {
	stdin, requests, inErr := os.Pipe()
	replies, stdout, outErr := os.Pipe()
	stderrReader, stderr, logErr := os.Pipe()
	for _, end := range []*os.File{stdin, requests, replies, stdout, stderrReader, stderr} {
		defer end.Close()
	}
	if err := errors.Join(inErr, outErr, logErr); err != nil {
		return err
	}
	runCtx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go monitor.enforceTimeout(runCtx, stop)
	logEnded, talkErr := make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(logEnded)
		readLines(stderrReader, monitor.addLine)
	}()
	go func() {
		talkErr <- talk(runCtx, &conversation{requests: requests, messages: readMessages(runCtx, replies, monitor.addLine)})
		requests.Close()
		stop(nil)
	}()
	status, startErr := server(runCtx, stdin, stdout, stderr)
	for _, end := range []*os.File{stdin, stdout, stderr} {
		end.Close()
	}
	_, _ = replies.SetReadDeadline(time.Now().Add(pipeGrace)), stderrReader.SetReadDeadline(time.Now().Add(pipeGrace))
	err := <-talkErr
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	<-logEnded
	failure := monitor.failure(err.Error())
	timeout, timedOut := errors.AsType[timeoutError](context.Cause(runCtx))
	switch rpcErr, isRPCError := errors.AsType[*rpcError](err); {
	case isRPCError:
		failure.Output, failure.Log = append(failure.Output, rpcErr.message), append(failure.Log, rpcErr.message)
	case timedOut:
		failure.Reason, failure.TimedOut = timeout.Error(), true
	case errors.Is(err, errExited) && startErr != nil:
		return startErr
	case errors.Is(err, errExited):
		failure.Reason = fmt.Sprintf("it exited with status %d before it answered", status)
	}
	return failure
}

// readMessages returns a channel of the server's messages. Lines that are not messages go to onText.
func readMessages(ctx context.Context, stdout *os.File, onText func(string)) <-chan frame.Message {
	messages := make(chan frame.Message)
	go func() {
		defer close(messages)
		for lines := frame.NewReader(stdout); ; {
			line, err := lines.Next()
			if err != nil {
				return
			}
			_, line = frame.CutBanner(line)
			value, _ := frame.Parse(bytes.Clone(line))
			if message, err := frame.ReadMessage(value); err == nil {
				select {
				case messages <- message:
				case <-ctx.Done():
					return
				}
			} else if len(line) <= maxLineLength {
				onText(string(line))
			}
		}
	}()
	return messages
}

// send ignores write errors, because the next read reports that the server has exited.
func (c *conversation) send(message frame.Value) { _, _ = c.requests.Write(append(message, '\n')) }

// call sends a request and waits for its result. members holds the JSON members of its parameters, each followed by
// a comma.
func (c *conversation) call(ctx context.Context, method, members string) (frame.Value, error) {
	c.lastID++
	id := strconv.Itoa(c.lastID)
	params := c.meta + members
	c.send(frame.Request(frame.Value(id), method, frame.Value("{"+params[:max(0, len(params)-1)]+"}")))
	for {
		switch message, err := c.next(ctx); {
		case err != nil:
			return nil, err
		case message.Method != "":
			c.handleServerMessage(message)
		case string(message.ID) != id:
		case message.Error != nil:
			code, _ := strconv.Atoi(string(message.Error.Get("code")))
			return nil, &rpcError{method: method, code: code, message: message.Error.Get("message").Text()}
		default:
			return message.Result, nil
		}
	}
}

// next waits for the server's next message.
func (c *conversation) next(ctx context.Context) (frame.Message, error) {
	select {
	case <-ctx.Done():
		return frame.Message{}, errNoReply
	case message, open := <-c.messages:
		if !open {
			return frame.Message{}, errExited
		}
		return message, nil
	}
}

// handleServerMessage notes list changes, and gives a server's request the smallest answer that lets the server
// continue.
func (c *conversation) handleServerMessage(message frame.Message) {
	switch {
	case message.ID == nil:
		c.listChanged = c.listChanged || message.Method == mcp.ToolsChanged || message.Method == mcp.PromptsChanged
	case message.Method == mcp.ListRoots:
		c.send(frame.ResultReply(message.ID, frame.Value(`{"roots":[]}`)))
	case message.Method == mcp.Ping:
		c.send(frame.ResultReply(message.ID, frame.Value(`{}`)))
	default:
		c.send(frame.ErrorReply(message.ID, mcp.CodeMethodNotFound, "mcpm is not a client that can answer this"))
	}
}
