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
	"sync"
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

// passthrough connects a client to a server that has no guard. It diverts output that is not a message to the
// log, and stops the server after the client disconnects. It changes no message, except to explain a sandbox's refusal.
type passthrough struct {
	tracker *startTracker
	// refusals is nil if the server is not confined. Otherwise sentAt maps the [frame.ID] of each open request to its
	// [time.Time].
	refusals *refusalLog
	sentAt   sync.Map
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
	if p.sandbox != nil {
		pass.refusals = p.refusals
	}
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
				if id, ok := message.ID.ID(); ok && p.refusals != nil {
					p.sentAt.Store(id, time.Now())
				}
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
	isMessage, edits := p.readReplies(line)
	if !isMessage {
		_, _ = log.Write(line) // The session can continue without its log.
		return nil
	}
	if len(edits) > 0 {
		line = frame.Splice(line, edits)
	}
	_, err := client.Write(line)
	return err
}

// readReplies counts the replies in a line, and returns the edits that explain refusals. It also reports whether the
// line is meant for the client. It accepts some malformed messages, because some clients do.
func (p *passthrough) readReplies(line []byte) (isMessage bool, edits []frame.Edit) {
	value, err := frame.Parse(line)
	if err != nil {
		return bytes.HasPrefix(line, []byte(`{"`)) && bytes.Contains(line, []byte(`"jsonrpc"`)), nil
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
			id, _ := message.ID.ID()
			if sentAt, known := p.sentAt.LoadAndDelete(id); known {
				edits = append(edits, p.refusals.explain(message, sentAt.(time.Time))...)
			}
		}
		isMessage = isMessage || isReply || !errors.Is(err, frame.ErrNotRPC)
	}
	return isMessage, edits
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
