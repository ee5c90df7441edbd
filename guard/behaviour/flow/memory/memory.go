// Package memory is what the relays and hooks of one client session share: the fingerprints of what they have seen,
// where each came from, and the destinations that the user has approved.
//
// It is a file of fixed size that every process maps, and changes with atomic operations, so that no call waits for a
// lock or a system call. It holds no text but the names of servers and tools.
package memory

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"os"
	"runtime/debug"
	"sync/atomic"
	"time"
	"unsafe"

	"mcpm/guard/behaviour/flow/prints"
)

// FormatVersion is part of a file's name, because a session can outlast an upgrade of mcpm.
const FormatVersion = 1

// Size is the size of a session's file, which is about 9 MiB.
const Size = int(unsafe.Sizeof(layout{}))

// layout is the content of the file. All zeros is an empty session.
type layout struct {
	key [len(prints.Key{})]atomic.Uint64
	// results counts the results so far, and untrusted those that strangers wrote.
	results, untrusted atomic.Uint64
	// busy holds a deadline for each result whose fingerprints are still being added.
	busy                         [26]atomic.Int64
	firstUntrusted, firstPrivate storedResult
	// recent holds the last results, each at its number modulo the length.
	recent [2046]storedResult
	// facts is the hash table of [Memory.AddFact]. A fact is stored with its lowest bit set, since zero is an empty slot.
	facts [4096]atomic.Uint64
	// filter has a bit for each fingerprint that was ever added. Unlike buckets, it fits in a processor's cache.
	filter  [1 << 16]atomic.Uint64
	buckets [1 << bucketBits]bucket
}

// Memory is one process's view of a session. It is safe for concurrent use.
type Memory struct {
	*layout
	// Key is the session's random key for making fingerprints.
	Key prints.Key
	// unmap is nil if the memory is not shared.
	unmap func() error
}

// Open maps a session's file, which it creates if necessary.
func Open(path string) (*Memory, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, unmap, err := mapFile(file)
	if err != nil {
		return nil, &os.PathError{Op: "map", Path: path, Err: err}
	}
	m := &Memory{layout: (*layout)(data), unmap: unmap}
	if err := Access(m.loadKey); err != nil {
		return nil, errors.Join(err, unmap())
	}
	return m, nil
}

// Unshared returns a memory that only this process sees.
func Unshared() *Memory {
	m := &Memory{layout: new(layout)}
	m.loadKey()
	return m
}

// Close releases the memory, which must not be used afterwards.
func (m *Memory) Close() error {
	if m.unmap == nil {
		return nil
	}
	return m.unmap()
}

// ErrLost is returned by [Access].
var ErrLost = errors.New("the session's file has been cut short, or its disk is full")

// Access runs a function that uses a memory. The system reports an error of a mapped file as a fault, which would
// otherwise end the process.
func Access(use func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			if _, isFault := cause.(interface{ Addr() uintptr }); !isFault {
				panic(cause)
			}
			err = ErrLost
		}
	}()
	use()
	return nil
}

// loadKey copies the session's key into m.Key. The first process to get here chooses it.
func (m *Memory) loadKey() {
	for i := range m.key {
		var random [8]byte
		rand.Read(random[:])
		m.key[i].CompareAndSwap(0, binary.LittleEndian.Uint64(random[:])|1)
		m.Key[i] = m.key[i].Load()
	}
}

// maxBusy is how long others wait for a process that may have been killed while it was adding fingerprints.
const maxBusy = 5 * time.Second

// Begin announces that fingerprints are about to be added, so that [Memory.Wait] waits until done is called. It returns
// nil if too many processes are doing so already.
func (m *Memory) Begin() (done func()) {
	now := time.Now().UnixNano()
	for i := range m.busy {
		slot, deadline := &m.busy[i], now+int64(maxBusy)
		if old := slot.Load(); old < now && slot.CompareAndSwap(old, deadline) {
			return func() { slot.CompareAndSwap(deadline, 0) }
		}
	}
	return nil
}

// Wait returns when the fingerprints of all the results so far have been added.
func (m *Memory) Wait() {
	for i := range m.busy {
		deadline := m.busy[i].Load()
		for deadline != 0 && m.busy[i].Load() == deadline {
			// A deadline that is too far off was set before the clock was put back.
			if left := time.Duration(deadline - time.Now().UnixNano()); left < 0 || left > maxBusy {
				m.busy[i].CompareAndSwap(deadline, 0)
			}
			time.Sleep(50 * time.Microsecond)
		}
	}
}

// AddFact records a fact for the rest of the session, and reports whether it is new. When there is no more room, it
// records nothing.
func (m *Memory) AddFact(fact prints.Print) (isNew bool) {
	slot := m.factSlot(fact)
	for slot != nil && !slot.CompareAndSwap(0, uint64(fact)|1) {
		if slot.Load() == uint64(fact)|1 {
			return false
		}
		slot = m.factSlot(fact)
	}
	return slot != nil
}

// HasFact reports whether a fact has been added.
func (m *Memory) HasFact(fact prints.Print) bool {
	slot := m.factSlot(fact)
	return slot != nil && slot.Load() == uint64(fact)|1
}

// factSlot returns the slot that has a fact, or else the empty one that it would get, or nil.
func (m *Memory) factSlot(fact prints.Print) *atomic.Uint64 {
	const maxProbes = 64
	for probe := range uint64(maxProbes) {
		slot := &m.facts[(uint64(fact)>>32+probe)%uint64(len(m.facts))]
		if held := slot.Load(); held == 0 || held == uint64(fact)|1 {
			return slot
		}
	}
	return nil
}
