package inspect

import (
	"runtime"
	"sync"
)

const (
	// minShare is the least text that is worth waking another processor for.
	minShare  = 24 << 10
	maxShares = 4
)

// processors is counted before the program adds any for goroutines that only wait.
var processors = runtime.GOMAXPROCS(0)

// readShares reads a long string on several processors, and notes what one alone would.
func (s *scanner) readShares(text []byte) {
	count := min(len(text)/minShare, maxShares, processors)
	// The caller's function that gives the actions need not be safe for concurrent use.
	for id := range ruleCount {
		s.actionFor(id)
	}
	var group sync.WaitGroup
	helpers := make([]*scanner, count-1)
	for i := range helpers {
		h := s.in.scanner()
		h.carrier, h.isKey, h.structural, h.reported, h.actions = s.carrier, s.isKey, s.structural, s.reported, s.actions
		helpers[i] = h
		group.Go(func() { h.readPieces(0, text, (i+1)*len(text)/count, (i+2)*len(text)/count) })
	}
	// A goroutine that has just been started is kept for this processor, and others are slow to take it.
	runtime.Gosched()
	s.readPieces(0, text, 0, len(text)/count)
	group.Wait()
	for _, h := range helpers {
		for _, n := range h.notes {
			s.add(n)
		}
		h.release()
	}
}
