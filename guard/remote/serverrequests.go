package remote

import (
	"maps"
	"slices"
	"sync"

	"mcpm/guard/frame"
)

// maxServerRequests limits the size of a serverRequestTable. A full table is emptied, and the client's replies to the
// forgotten requests are dropped.
const maxServerRequests = 4096

// serverRequest is a request from the server that is waiting for the client's reply.
type serverRequest struct {
	id      frame.Value
	session *session
}

// serverRequestTable remembers which session each of the server's open requests belongs to.
type serverRequestTable struct {
	mu      sync.Mutex
	waiting map[frame.ID]serverRequest
	closed  bool
}

// add stores a request, and returns false if the client can no longer answer.
func (t *serverRequestTable) add(id frame.ID, request serverRequest) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.waiting == nil || len(t.waiting) >= maxServerRequests {
		t.waiting = map[frame.ID]serverRequest{}
	}
	t.waiting[id] = request
	return !t.closed
}

// take removes a request and returns the session that made it, or nil if there is no such request.
func (t *serverRequestTable) take(id frame.ID) *session {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer delete(t.waiting, id)
	return t.waiting[id].session
}

// close marks the client as gone, and returns the requests that will never be answered.
func (t *serverRequestTable) close() []serverRequest {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	return slices.Collect(maps.Values(t.waiting))
}
