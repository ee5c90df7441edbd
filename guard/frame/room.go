package frame

import (
	"runtime/debug"
	"sync/atomic"
	"time"
)

// keepFor is how long the room for a long frame waits for another.
const keepFor = 5 * time.Second

// room is memory that one frame after another uses, and that an idle process gives back.
type room struct {
	// held is nil between frames, when its memory is in spare.
	held    []byte
	spare   atomic.Pointer[[]byte]
	release *time.Timer
}

// reserve gives held that capacity, and keeps what it has.
func (r *room) reserve(size int) {
	if spare := r.spare.Swap(nil); spare != nil {
		r.held = *spare
	}
	if size > cap(r.held) {
		// Large steps leave little garbage, and pages that are never written cost nothing.
		step := min(4*max(cap(r.held), readSize), MaxSize+1)
		r.held = append(make([]byte, 0, max(step, size)), r.held...)
	}
}

func (r *room) setAside() {
	if r.held == nil {
		return
	}
	r.spare.Store(new(r.held[:0]))
	r.held = nil
	if r.release != nil {
		r.release.Reset(keepFor)
		return
	}
	r.release = time.AfterFunc(keepFor, func() {
		// An idle process would not collect it for minutes.
		if r.spare.Swap(nil) != nil {
			debug.FreeOSMemory()
		}
	})
}
