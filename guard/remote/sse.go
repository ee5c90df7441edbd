package remote

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/net/http/httpguts"

	"mcpm/guard/frame"
)

const (
	eventStream   = "text/event-stream"
	messageEvent  = "message"
	byteOrderMark = "\ufeff"
	maxEventID    = 4 << 10
)

var (
	errTooLarge    = fmt.Errorf("it is over the limit of %d MiB", frame.MaxSize>>20)
	errStreamEnded = errors.New("the server closed the stream")
)

// streamPosition holds the id of the last event read from a stream, and the reconnection delay that the server
// asked for.
type streamPosition struct {
	lastID string
	retry  time.Duration
}

func isEventStream(response *http.Response) bool {
	kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return kind == eventStream
}

func readBody(response *http.Response) ([]byte, error) {
	if response.ContentLength > frame.MaxSize {
		return nil, errTooLarge
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, frame.MaxSize+1))
	if len(body) > frame.MaxSize {
		return nil, errTooLarge
	}
	return body, err
}

// onMessage returns a dispatch function for readEvents that passes on only the "message" events.
func onMessage(receive func(payload []byte)) func(string, []byte) error {
	return func(kind string, data []byte) error {
		if kind == messageEvent {
			receive(data)
		}
		return nil
	}
}

// readEvents dispatches server-sent events until the stream ends. It always returns an error, which is
// errStreamEnded for a clean end. An unfinished event is dropped.
func readEvents(stream io.Reader, position *streamPosition, dispatch func(kind string, data []byte) error) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, frame.MaxSize+len("data: \r\n"))
	lines.Split(new(lineSplitter).split)
	kind, id, data := messageEvent, position.lastID, []byte(nil)
	for lines.Scan() {
		line := bytes.TrimPrefix(lines.Bytes(), []byte(byteOrderMark))
		field, value, _ := bytes.Cut(line, []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "data":
			if len(data)+len(value) > frame.MaxSize {
				return errTooLarge
			}
			data = append(append(data, value...), '\n')
		case "event":
			if len(value) > 0 {
				kind = string(value)
			}
		case "id":
			if len(value) <= maxEventID && httpguts.ValidHeaderFieldValue(string(value)) {
				id = string(value)
			}
		case "retry":
			if milliseconds, err := strconv.ParseUint(string(value), 10, 32); err == nil {
				position.retry = time.Duration(milliseconds) * time.Millisecond
			}
		}
		if len(line) == 0 {
			if err := dispatch(kind, bytes.TrimSuffix(data, []byte("\n"))); err != nil {
				return err
			}
			kind, position.lastID, data = messageEvent, id, nil
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errTooLarge
	}
	return cmp.Or(lines.Err(), errStreamEnded)
}

// lineSplitter splits a stream at CR, LF or CRLF. It returns a line without waiting for the byte after a CR, and scans
// each byte only once.
type lineSplitter struct {
	// afterCR is true if the last line ended in a CR, so that an LF after it belongs to the same line break.
	afterCR bool
	// scanned is how many bytes of the unfinished line have been searched already.
	scanned int
}

func (l *lineSplitter) split(data []byte, _ bool) (advance int, line []byte, _ error) {
	start := 0
	if l.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := max(start, l.scanned)
	length := bytes.IndexAny(data[from:], "\r\n")
	if length < 0 {
		l.scanned = len(data)
		return 0, nil, nil
	}
	end := from + length
	l.afterCR, l.scanned = data[end] == '\r', 0
	return end + 1, data[start:end], nil
}
