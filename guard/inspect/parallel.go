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

// processors is read at start-up, because package launch later raises GOMAXPROCS by one for a goroutine that only
// waits.
var processors = runtime.GOMAXPROCS(0)

// scanInParallel scans a long string on several goroutines. It finds the same matches as a single goroutine would.
func (s *scanner) scanInParallel(text []byte) {
	count := min(len(text)/minParallelSize, maxGoroutines, processors)
	// Look up all the actions now, because Options.Action need not be safe for concurrent use.
	for id := range ruleCount {
		s.actionFor(id)
	}
	const depth = 0 // The text is the string itself, and not one that was decoded from it.
	var group sync.WaitGroup
	workers := make([]*scanner, count-1)
	for i := range workers {
		worker := s.inspector.newScanner()
		worker.part, worker.isKey, worker.structural = s.part, s.isKey, s.structural
		worker.reported, worker.actions = s.reported, s.actions
		workers[i] = worker
		group.Go(func() { worker.scanPieces(depth, text, (i+1)*len(text)/count, (i+2)*len(text)/count) })
	}
	// Yield so that the workers start at once. The scheduler otherwise reserves the newest goroutine for this
	// processor, and other processors are slow to steal it.
	runtime.Gosched()
	s.scanPieces(depth, text, 0, len(text)/count)
	group.Wait()
	for _, worker := range workers {
		for _, m := range worker.matches {
			s.add(m)
		}
		worker.release()
	}
}
