package frame

import (
	"runtime/debug"
	"sync/atomic"
	"time"
)

// idleTimeout is how long an unused large buffer is kept for the next long frame.
const idleTimeout = 5 * time.Second

// largeBuffer is a buffer that consecutive long frames share. Its memory is returned to the system when the process
// is idle.
type largeBuffer struct {
	// data is nil between frames. The memory is then in spare, where the timer can release it.
	data         []byte
	spare        atomic.Pointer[[]byte]
	releaseTimer *time.Timer
}

// reserve grows the buffer to at least the given capacity, and keeps its contents.
func (b *largeBuffer) reserve(size int) {
	if spare := b.spare.Swap(nil); spare != nil {
		b.data = *spare
	}
	if size > cap(b.data) {
		// Growing in large steps leaves little garbage, and pages that are never written cost nothing.
		step := min(4*max(cap(b.data), readSize), MaxSize+1)
		b.data = append(make([]byte, 0, max(step, size)), b.data...)
	}
}

// markIdle ends the current use of the buffer, and releases its memory unless it is used again within idleTimeout.
func (b *largeBuffer) markIdle() {
	if b.data == nil {
		return
	}
	b.spare.Store(new(b.data[:0]))
	b.data = nil
	if b.releaseTimer != nil {
		b.releaseTimer.Reset(idleTimeout)
		return
	}
	b.releaseTimer = time.AfterFunc(idleTimeout, func() {
		// Force a garbage collection, because an idle process would not run one for minutes.
		if b.spare.Swap(nil) != nil {
			debug.FreeOSMemory()
		}
	})
}
