package frame

import (
	"runtime/debug"
	"sync/atomic"
	"time"
)

// keepFor is how long an unused large buffer is kept for the next long frame.
const keepFor = 5 * time.Second

// largeBuffer is a buffer that consecutive long frames share. Its memory is returned to the system when the process
// is idle.
type largeBuffer struct {
	// data is nil between frames. The memory is then in spare, where the timer can release it.
	data    []byte
	spare   atomic.Pointer[[]byte]
	release *time.Timer
}

// reserve grows the buffer to at least the given capacity, and keeps its contents.
func (r *largeBuffer) reserve(size int) {
	if spare := r.spare.Swap(nil); spare != nil {
		r.data = *spare
	}
	if size > cap(r.data) {
		// Growing in large steps leaves little garbage, and pages that are never written cost nothing.
		step := min(4*max(cap(r.data), readSize), MaxSize+1)
		r.data = append(make([]byte, 0, max(step, size)), r.data...)
	}
}

func (r *largeBuffer) finishUse() {
	if r.data == nil {
		return
	}
	r.spare.Store(new(r.data[:0]))
	r.data = nil
	if r.release != nil {
		r.release.Reset(keepFor)
		return
	}
	r.release = time.AfterFunc(keepFor, func() {
		// Force a garbage collection, because an idle process would not run one for minutes.
		if r.spare.Swap(nil) != nil {
			debug.FreeOSMemory()
		}
	})
}
