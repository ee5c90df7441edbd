package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// boundedBody fails when a body outgrows its limit, where [io.LimitReader]
// would pass a part off as the whole.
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

// watchedBody cancels its request when one read takes longer than patience.
type watchedBody struct {
	body     io.ReadCloser
	patience time.Duration
	cancel   context.CancelCauseFunc
}

func (b *watchedBody) Read(buffer []byte) (int, error) {
	stall := time.AfterFunc(b.patience, func() { b.cancel(errStalled) })
	defer stall.Stop()
	n, err := b.body.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, Unavailable(fmt.Errorf("%w (%w); check the connection and try again", errBrokenOff, err))
	}
	return n, err
}

func (b *watchedBody) Close() error {
	defer b.cancel(nil)
	return b.body.Close()
}
