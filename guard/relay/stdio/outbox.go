// Package stdio provides the pipes and the non-blocking writers with which a relay talks to its client and server.
package stdio

import (
	"io"
	"sync"

	"mcpm/guard/frame"
)

const (
	// MaxQueued is the number of waiting bytes at which an outbox is full.
	MaxQueued = 4 << 20
	// maxLineWeight is the most that one line counts towards MaxQueued, so that a long message does not stall the relay.
	maxLineWeight = MaxQueued / 1024
	// maxQueuedBytes limits the real size of the queue. It leaves room for two messages of the largest size.
	maxQueuedBytes = 2 * (frame.MaxSize + maxLineWeight)
)

// Outbox writes whole lines to a peer, in order. After a write has failed, it discards all further lines.
type Outbox struct {
	// Broken is closed when a write fails.
	Broken chan struct{}

	// writeMu protects to, and keeps the writes in order.
	writeMu sync.Mutex
	to      io.Writer

	// mu protects queued and weight. It is never held during a write.
	mu     sync.Mutex
	queued []byte
	// weight is the size of the queued lines, counting at most maxLineWeight for each.
	weight int
}

// NewOutbox returns an outbox that writes to the given writer.
func NewOutbox(to io.Writer) *Outbox { return &Outbox{to: to, Broken: make(chan struct{})} }

// Send writes the queued lines and then line, and waits until they are written. Send(nil) only flushes the queue.
func (o *Outbox) Send(line []byte) {
	o.writeMu.Lock()
	defer o.writeMu.Unlock()
	o.mu.Lock()
	queued := o.queued
	o.queued, o.weight = nil, 0
	o.mu.Unlock()
	for _, data := range [...][]byte{queued, line} {
		if len(data) == 0 {
			continue
		}
		if _, err := o.to.Write(data); err != nil {
			o.to = io.Discard
			close(o.Broken)
		}
	}
}

// Queue adds a line feed to line and writes it in the background. It ignores a nil line. It never waits, because a
// peer that is blocked writing to the relay does not read, and the two would deadlock.
func (o *Outbox) Queue(line []byte) {
	if line == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.queued == nil {
		go o.Send(nil)
	}
	o.queued = append(append(o.queued, line...), '\n')
	o.weight += min(len(line), maxLineWeight)
}

// Full reports whether so much is queued that the caller should flush before it queues more.
func (o *Outbox) Full() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.weight > MaxQueued || len(o.queued) > maxQueuedBytes
}

// Close writes the queued lines, and discards any that come later.
func (o *Outbox) Close() {
	o.Send(nil)
	o.writeMu.Lock()
	defer o.writeMu.Unlock()
	o.to = io.Discard
}
