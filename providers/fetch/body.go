package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// boundedBody returns an error when a body exceeds its limit. [io.LimitReader] would silently truncate the body.
type boundedBody struct {
	body  io.Reader
	limit int64
	read  int64
}

func (b *boundedBody) Read(buffer []byte) (int, error) {
	n, err := b.body.Read(buffer)
	b.read += int64(n)
	if b.read > b.limit {
		return 0, &SizeError{Limit: b.limit}
	}
	return n, err
}

// stallTimeoutBody cancels its request when a single read takes longer than timeout.
type stallTimeoutBody struct {
	body    io.ReadCloser
	timeout time.Duration
	cancel  context.CancelCauseFunc
}

func (b *stallTimeoutBody) Read(buffer []byte) (int, error) {
	stall := time.AfterFunc(b.timeout, func() { b.cancel(errStalled) })
	defer stall.Stop()
	n, err := b.body.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, Unavailable(fmt.Errorf("%w (%w); check the connection and try again", errInterrupted, err))
	}
	return n, err
}

func (b *stallTimeoutBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}
