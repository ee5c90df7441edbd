package inspect

import (
	"runtime"
	"sync"
)

const (
	// minParallelSize is the smallest amount of text that is worth giving to another goroutine.
	minParallelSize = 24 << 10
	maxGoroutines   = 4
)

// processors is read at start-up, before package launch raises GOMAXPROCS for a goroutine that only waits.
var processors = runtime.GOMAXPROCS(0)

// readInParallel scans a long string on several goroutines. It finds the same matches as a single goroutine would.
func (s *scanner) readInParallel(text []byte) {
	count := min(len(text)/minParallelSize, maxGoroutines, processors)
	// Look up all the actions now, because Options.Action need not be safe for concurrent use.
	for id := range ruleCount {
		s.actionFor(id)
	}
	var group sync.WaitGroup
	workers := make([]*scanner, count-1)
	for i := range workers {
		h := s.inspector.scanner()
		h.part, h.isKey, h.structural, h.reported, h.actions = s.part, s.isKey, s.structural, s.reported, s.actions
		workers[i] = h
		group.Go(func() { h.readPieces(0, text, (i+1)*len(text)/count, (i+2)*len(text)/count) })
	}
	// Yield, because the scheduler keeps the newest goroutine for this processor and other processors are slow to
	// steal it.
	runtime.Gosched()
	s.readPieces(0, text, 0, len(text)/count)
	group.Wait()
	for _, h := range workers {
		for _, m := range h.matches {
			s.add(m)
		}
		h.release()
	}
}
