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
	// replyTime is for the replies that are due when the client hangs up, and exitTime for the server to end after those.
	replyTime = 10 * time.Second
	exitTime  = 3 * time.Second
	// pollTime is how often a wait looks at what it waits for.
	pollTime = 100 * time.Millisecond
)

// unguarded stands between a client and a server that has no guard. It changes
// no message: it only keeps other output from the client, and ends the server after it.
type unguarded struct {
	watch *startWatch
	// due counts the requests that have no reply yet.
	due atomic.Int64
	// idle says that all which the server has written so far has been passed on.
	idle atomic.Bool
	// replied says that the server's start-up output is over.
	replied bool
}

func (p Process) runUnguarded(ctx context.Context, watch *startWatch) (status int, err error) {
	serverIn, toServer, inErr := os.Pipe()
	fromServer, serverOut, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return 0, fmt.Errorf("cannot make the pipes to the server: %w", err)
	}
	u := &unguarded{watch: watch}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		u.copyRequests(toServer, os.Stdin)
		toServer.Close()
		u.awaitReplies()
		time.AfterFunc(exitTime, stop)
	}()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		u.copyReplies(os.Stdout, os.Stderr, fromServer)
		fromServer.Close() // The server then learns that nobody reads.
	}()

	status, err = p.Run(ctx, serverIn, serverOut, os.Stderr)
	serverOut.Close()
	if err != nil {
		watch.ended(status, err)
		return status, &UnansweredError{Cause: err, Requests: serverIn}
	}
	u.awaitOutput(copied, status)
	watch.ended(status, nil)
	return status, nil
}

// UnansweredError is a failure to start, with the requests that the server would have read.
type UnansweredError struct {
	Cause    error
	Requests io.Reader
}

func (e *UnansweredError) Error() string { return e.Cause.Error() }

func (e *UnansweredError) Unwrap() error { return e.Cause }

func (u *unguarded) copyRequests(server io.Writer, client io.Reader) {
	lines := bufio.NewReader(client)
	for {
		line, readErr := lines.ReadBytes('\n')
		for _, message := range frame.Sketches(line) {
			if message.IsRequest {
				u.due.Add(1)
				u.watch.asked()
			}
		}
		if _, err := server.Write(line); err != nil || readErr != nil {
			return
		}
	}
}

func (u *unguarded) copyReplies(client, log io.Writer, server io.Reader) {
	lines := bufio.NewReaderSize(server, 64<<10)
	for {
		u.idle.Store(true)
		line, readErr := lines.ReadBytes('\n')
		u.idle.Store(false)
		if err := u.pass(client, log, line); err != nil || readErr != nil {
			return
		}
	}
}

// pass sends a line to the client if it is a message, and otherwise to the log.
func (u *unguarded) pass(client, log io.Writer, line []byte) error {
	if !u.replied {
		if banner, rest := frame.CutBanner(line); banner != nil {
			fmt.Fprintf(log, "%s\n", banner)
			line = rest
		}
	}
	if !u.countReplies(line) {
		_, _ = log.Write(line) // The session can go on without its log.
		return nil
	}
	_, err := client.Write(line)
	return err
}

// countReplies reports whether a line is meant for the client. It is lenient, since some clients are.
func (u *unguarded) countReplies(line []byte) (isMessage bool) {
	value, err := frame.Parse(line)
	if err != nil {
		return bytes.HasPrefix(line, []byte(`{"`)) && bytes.Contains(line, []byte(`"jsonrpc"`))
	}
	messages := []frame.Value{value}
	if value.Kind() == frame.Array {
		messages = slices.Collect(value.Elements())
	}
	for _, one := range messages {
		message, err := frame.ReadMessage(one)
		isReply := message.ID != nil && (message.Result != nil || message.Error != nil)
		if isReply {
			u.replied = true
			u.due.Add(-1)
			u.watch.answered(message.Result != nil)
		}
		isMessage = isMessage || isReply || !errors.Is(err, frame.ErrNotRPC)
	}
	return isMessage
}

func (u *unguarded) awaitReplies() {
	for deadline := time.Now().Add(replyTime); u.due.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(pollTime)
	}
}

// awaitOutput waits for what an ended server has written. It does not wait for a daemon
// of the server's that holds the pipe open, nor for a client that has sent a signal.
func (u *unguarded) awaitOutput(copied <-chan struct{}, status int) {
	for quiet := 0; quiet < 5; quiet++ {
		select {
		case <-copied:
			return
		case <-time.After(pollTime):
		}
		if !u.idle.Load() && !slices.Contains(stoppedStatuses, status) {
			quiet = 0
		}
	}
}
