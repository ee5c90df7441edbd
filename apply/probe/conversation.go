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
	"mcpm/guard/relay"
	"mcpm/spec/lock"
)

const (
	patience = 15 * time.Second
	// linger is how long a pipe is read after its server has ended: a container engine's helpers may hold it open.
	linger         = time.Second
	methodNotFound = -32601
)

// Failure is a server that did not say what it was asked.
type Failure struct { //nolint:errname // It reads better so.
	// Reason is a clause in mcpm's own words, the same on every machine.
	Reason string
	// Output is the last lines that the server wrote, and may hold its secrets.
	Output []string
}

func (f *Failure) Error() string { return f.Reason }

var (
	errEnded  = errors.New("the server ended")
	errSilent = errors.New("the server gave no answer")
)

// refusal is a reply that holds an error.
type refusal struct {
	method, message string
	code            int
}

func (r *refusal) Error() string { return fmt.Sprintf("it answered %s with an error", r.method) }

// conversation is mcpm as a server's client.
type conversation struct {
	requests *os.File
	messages <-chan frame.Message
	lastID   int
	// meta is the members that every request carries, with a comma after them.
	meta string
	// changed says that the server has announced a change to a list.
	changed bool
}

// converse runs a server for as long as talk takes. An error is a *[Failure], unless the server could not be started.
func converse(ctx context.Context, server relay.Server, talk func(context.Context, *conversation) error) error {
	stdin, requests, inErr := os.Pipe()
	replies, stdout, outErr := os.Pipe()
	logged, stderr, logErr := os.Pipe()
	for _, end := range []*os.File{stdin, requests, replies, stdout, logged, stderr} {
		defer end.Close()
	}
	if err := errors.Join(inErr, outErr, logErr); err != nil {
		return err
	}
	running, stop := context.WithTimeout(ctx, patience)
	defer stop()
	tail, talked := make(chan []string, 1), make(chan error, 1)
	go func() { tail <- LastLines(logged) }()
	go func() {
		talked <- talk(running, &conversation{requests: requests, messages: listen(running, replies)})
		requests.Close()
		stop()
	}()
	status, startErr := server(running, stdin, stdout, stderr)
	for _, end := range []*os.File{stdin, stdout, stderr} {
		end.Close()
	}
	_, _ = replies.SetReadDeadline(time.Now().Add(linger)), logged.SetReadDeadline(time.Now().Add(linger))
	err := <-talked
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	failure := &Failure{Reason: err.Error(), Output: <-tail}
	switch refused, answered := errors.AsType[*refusal](err); {
	case answered:
		failure.Output = append(failure.Output, refused.message)
	case errors.Is(running.Err(), context.DeadlineExceeded):
		failure.Reason = lock.NoAnswer + patience.String()
	case errors.Is(err, errEnded) && startErr != nil:
		return startErr
	case errors.Is(err, errEnded):
		failure.Reason = fmt.Sprintf("it exited with status %d before it answered", status)
	}
	return failure
}

// listen passes over whatever is not a message, as the guard does.
func listen(ctx context.Context, stdout *os.File) <-chan frame.Message {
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
			}
		}
	}()
	return messages
}

// send leaves a failure to the reading side, which learns why.
func (c *conversation) send(message frame.Value) { _, _ = c.requests.Write(append(message, '\n')) }

// call sends a request with the given members, each followed by a comma, and waits for its result.
func (c *conversation) call(ctx context.Context, method, members string) (frame.Value, error) {
	c.lastID++
	id := strconv.Itoa(c.lastID)
	params := c.meta + members
	c.send(frame.Request(frame.Value(id), method, frame.Value("{"+params[:max(0, len(params)-1)]+"}")))
	for {
		select {
		case <-ctx.Done():
			return nil, errSilent
		case message, open := <-c.messages:
			switch {
			case !open:
				return nil, errEnded
			case message.Method != "":
				c.oblige(message)
			case string(message.ID) != id:
			case message.Error != nil:
				code, _ := strconv.Atoi(string(message.Error.Get("code")))
				return nil, &refusal{method: method, code: code, message: message.Error.Get("message").Text()}
			default:
				return message.Result, nil
			}
		}
	}
}

// oblige gives a server that asks for something as little as lets it go on.
func (c *conversation) oblige(message frame.Message) {
	switch {
	case message.ID == nil:
		c.changed = c.changed || message.Method == "notifications/tools/list_changed" ||
			message.Method == "notifications/prompts/list_changed"
	case message.Method == "roots/list":
		c.send(frame.ResultReply(message.ID, frame.Value(`{"roots":[]}`)))
	case message.Method == "ping":
		c.send(frame.ResultReply(message.ID, frame.Value(`{}`)))
	default:
		c.send(frame.ErrorReply(message.ID, methodNotFound, "mcpm is only listing tools"))
	}
}
