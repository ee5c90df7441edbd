// Package loops detects an agent that keeps repeating the same calls. It stores only hashes.
package loops

import (
	"hash/maphash"

	"mcpm/guard/frame"
)

// A call is a loop if it has had the same result Repeats times within the last Window calls.
const (
	Repeats = 3
	Window  = 6
)

const (
	// sampleSize is how many bytes at each end of a long value are hashed.
	sampleSize = 4 << 10
	// maxDepth is the depth down to which the order of an object's keys is ignored.
	maxDepth = 4
	// maxFiles limits the size of Detector.edits.
	maxFiles = 1024
)

// Detector tracks the calls of one session. It is not safe for concurrent use.
type Detector struct {
	seed maphash.Seed
	// recent is a ring buffer with a hash of each recent call and its result.
	recent [Window]uint64
	calls  int
	// edits holds the last two different calls that wrote each file, the newer one first.
	edits map[uint64][2]Call
}

// Call is a hash of a tool's name and arguments.
type Call uint64

// New returns an empty detector.
func New() *Detector { return &Detector{seed: maphash.MakeSeed(), edits: map[uint64][2]Call{}} }

// HashCall returns the hash of a call.
func (d *Detector) HashCall(tool string, arguments frame.Value) Call {
	return Call(d.mix(maphash.String(d.seed, tool), d.hash(arguments, 0)))
}

func (d *Detector) mix(a, b uint64) uint64 { return maphash.Comparable(d.seed, [2]uint64{a, b}) }

// hash hashes a JSON value that is nested depth levels deep. It adds up the hashes of an object's members, so that
// their order does not matter.
func (d *Detector) hash(value frame.Value, depth int) (sum uint64) {
	switch {
	case len(value) > 2*sampleSize:
		return d.mix(maphash.Bytes(d.seed, value[:sampleSize])+uint64(len(value)),
			maphash.Bytes(d.seed, value[len(value)-sampleSize:]))
	case value.Kind() != frame.Object || depth == maxDepth:
		return maphash.Bytes(d.seed, value)
	}
	for key, member := range value.Members() {
		sum += d.mix(maphash.Bytes(d.seed, key), d.hash(member, depth+1))
	}
	return sum
}

// Repeated records a call and its result, and reports whether they have just become a loop. It reports each loop once.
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
	// If the entry that left the window was the same pair, the count has not risen, and the loop was reported before.
	return count == Repeats && dropped != pair
}

// Redone records a call that wrote files. It reports whether the call repeats an edit after a different edit to the
// same file, as in the sequence A, B, A.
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
