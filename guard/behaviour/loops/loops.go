// Package loops notices an agent that goes round in circles. It keeps only hashes.
package loops

import (
	"hash/maphash"

	"mcpm/guard/frame"
)

// A loop is a call that has had the same result Repeats times among the last Window calls.
const (
	Repeats = 3
	Window  = 6
)

const (
	// sample is how much of each end of a long value is hashed.
	sample = 4 << 10
	// maxDepth is how far down the order of keys does not count.
	maxDepth = 4
	maxFiles = 1024
)

// Detector follows the calls of one session. It is for one goroutine at a time.
type Detector struct {
	seed   maphash.Seed
	recent [Window]uint64
	calls  int
	// edits holds the last two different calls that wrote each file, the newer first.
	edits map[uint64][2]Call
}

// Call is the same for calls of a tool with the same arguments.
type Call uint64

// New returns a detector that has seen nothing.
func New() *Detector { return &Detector{seed: maphash.MakeSeed(), edits: map[uint64][2]Call{}} }

// Identify hashes a call.
func (d *Detector) Identify(tool string, arguments frame.Value) Call {
	return Call(d.mix(maphash.String(d.seed, tool), d.hash(arguments, 0)))
}

func (d *Detector) mix(a, b uint64) uint64 { return maphash.Comparable(d.seed, [2]uint64{a, b}) }

func (d *Detector) hash(value frame.Value, depth int) (sum uint64) {
	switch {
	case len(value) > 2*sample:
		return d.mix(maphash.Bytes(d.seed, value[:sample])+uint64(len(value)),
			maphash.Bytes(d.seed, value[len(value)-sample:]))
	case value.Kind() != frame.Object || depth == maxDepth:
		return maphash.Bytes(d.seed, value)
	}
	for key, member := range value.Members() {
		sum += d.mix(maphash.Bytes(d.seed, key), d.hash(member, depth+1))
	}
	return sum
}

// Repeated takes a call's result, and reports whether a loop begins with it.
func (d *Detector) Repeated(call Call, result frame.Value) bool {
	pair := d.mix(uint64(call), d.hash(result, maxDepth))
	dropped := d.recent[d.calls%Window]
	d.recent[d.calls%Window] = pair
	d.calls++
	count := 0
	for _, earlier := range d.recent {
		if earlier == pair {
			count++
		}
	}
	return count == Repeats && dropped != pair
}

// Redone takes a call that has written files, and reports whether it is the one before the last that wrote one of them.
func (d *Detector) Redone(call Call, files []string) (redone bool) {
	if len(d.edits) >= maxFiles {
		clear(d.edits)
	}
	for _, file := range files {
		key := maphash.String(d.seed, file)
		if last := d.edits[key]; last[0] != call {
			redone, d.edits[key] = redone || last[1] == call, [2]Call{call, last[0]}
		}
	}
	return redone
}
