package launch

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"mcpm/guard/frame"
)

const (
	// After the client disconnects, the server has replyTimeout to send outstanding replies and then exitTimeout to exit.
	replyTimeout = 10 * time.Second
	exitTimeout  = 3 * time.Second
	pollInterval = 100 * time.Millisecond
)

// passthrough connects a client to a server that has no guard. It changes no message. It only diverts output that
// is not a message to the log, and stops the server after the client disconnects.
type passthrough struct {
	tracker *startTracker
	// pending counts the requests that have no reply yet.
	pending atomic.Int64
	// idle is true while everything that the server has written has been forwarded.
	idle atomic.Bool
	// replied is true after the server's first reply. From then on, no start-up banner is expected.
	replied bool
}

func (p Process) runUnguarded(ctx context.Context, tracker *startTracker) (status int, err error) {
	serverIn, toServer, inErr := os.Pipe()
	fromServer, serverOut, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return 0, fmt.Errorf("cannot make the pipes to the server: %w", err)
	}
	pass := &passthrough{tracker: tracker}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		pass.copyRequests(toServer, os.Stdin)
		toServer.Close()
		pass.awaitReplies()
		time.AfterFunc(exitTimeout, stop)
	}()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		pass.copyReplies(os.Stdout, os.Stderr, fromServer)
		fromServer.Close() // Closing the pipe tells the server that nobody is reading.
	}()

	status, err = p.Run(ctx, serverIn, serverOut, os.Stderr)
	serverOut.Close()
	if err != nil {
		tracker.onExit(status, err)
		return status, &UnansweredError{Cause: err, Requests: serverIn}
	}
	pass.awaitOutput(copied, status)
	tracker.onExit(status, nil)
	return status, nil
}

// UnansweredError reports that a server could not start. Requests yields the client's messages, so that the caller
// can answer them.
type UnansweredError struct {
	Cause    error
	Requests io.Reader
}

func (e *UnansweredError) Error() string { return e.Cause.Error() }

func (e *UnansweredError) Unwrap() error { return e.Cause }

func (p *passthrough) copyRequests(server io.Writer, client io.Reader) {
	lines := bufio.NewReader(client)
	for {
		line, readErr := lines.ReadBytes('\n')
		for _, message := range frame.PartialMessages(line) {
			if message.IsRequest {
				p.pending.Add(1)
				p.tracker.onRequest()
			}
		}
		if _, err := server.Write(line); err != nil || readErr != nil {
			return
		}
	}
}

func (p *passthrough) copyReplies(client, log io.Writer, server io.Reader) {
	lines := bufio.NewReaderSize(server, 64<<10)
	for {
		p.idle.Store(true)
		line, readErr := lines.ReadBytes('\n')
		p.idle.Store(false)
		if err := p.forward(client, log, line); err != nil || readErr != nil {
			return
		}
	}
}

// forward sends a line to the client if it is a protocol message, and to the log otherwise.
func (p *passthrough) forward(client, log io.Writer, line []byte) error {
	if !p.replied {
		if banner, rest := frame.CutBanner(line); banner != nil {
			fmt.Fprintf(log, "%s\n", banner)
			line = rest
		}
	}
	if !p.countReplies(line) {
		_, _ = log.Write(line) // The session can continue without its log.
		return nil
	}
	_, err := client.Write(line)
	return err
}

// countReplies counts the replies in a line, and reports whether the line is meant for the client. It accepts some
// malformed messages, because some clients do.
func (p *passthrough) countReplies(line []byte) (isMessage bool) {
	value, err := frame.Parse(line)
	if err != nil {
		return bytes.HasPrefix(line, []byte(`{"`)) && bytes.Contains(line, []byte(`"jsonrpc"`))
	}
	messages := []frame.Value{value}
	if value.Kind() == frame.Array {
		messages = slices.Collect(value.Elements())
	}
	for _, element := range messages {
		message, err := frame.ReadMessage(element)
		isReply := message.ID != nil && (message.Result != nil || message.Error != nil)
		if isReply {
			p.replied = true
			p.pending.Add(-1)
			p.tracker.onReply(message.Result != nil)
		}
		isMessage = isMessage || isReply || !errors.Is(err, frame.ErrNotRPC)
	}
	return isMessage
}

func (p *passthrough) awaitReplies() {
	for deadline := time.Now().Add(replyTimeout); p.pending.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(pollInterval)
	}
}

// awaitOutput waits until the output of a server that has exited is forwarded. It gives up if a background process
// of the server keeps the pipe open, or if the client stopped the server with a signal and may no longer be reading.
func (p *passthrough) awaitOutput(copied <-chan struct{}, status int) {
	for idlePolls := 0; idlePolls < 5; idlePolls++ {
		select {
		case <-copied:
			return
		case <-time.After(pollInterval):
		}
		if !p.idle.Load() && !slices.Contains(stoppedStatuses, status) {
			idlePolls = 0
		}
	}
}
