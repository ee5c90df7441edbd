package stdio

import (
	"context"
	"os"
	"sync/atomic"
	"time"
)

// IdleTime is how long a pipe must be silent before its writer is assumed to have finished for now.
const IdleTime = 200 * time.Millisecond

// Output reads a server's stdout or stderr, and tracks whether a read is blocked waiting for more.
type Output struct {
	File *os.File
	// Done must be closed when the reader has handled everything up to the end of the file.
	Done <-chan struct{}

	reading atomic.Bool
}

func (o *Output) Read(p []byte) (int, error) {
	o.reading.Store(true)
	defer o.reading.Store(false)
	return o.File.Read(p)
}

// Drain waits until the output of a server that has exited is handled. It gives up if the pipe stays idle, because a
// background process of the server may keep it open.
func (o *Output) Drain(ctx context.Context) {
	const maxIdlePeriods = 3
	for idle := 0; idle < maxIdlePeriods; idle++ {
		select {
		case <-o.Done:
			return
		case <-ctx.Done():
			return
		case <-time.After(IdleTime):
		}
		if !o.reading.Load() {
			idle = -1 // The reader is still busy with earlier output, so start counting again.
		}
	}
}
