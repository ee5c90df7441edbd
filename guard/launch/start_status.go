package launch

import (
	"errors"
	"fmt"
	"sync"
	"time"

	"mcpm/guard/child"
)

// If a client stops a server that has not answered within slowStartLimit, that counts as a failed start.
const slowStartLimit = 5 * time.Second

// withStartRecording tells the process where [Process.RecordStart] saves its outcome. Nothing is saved for a linked git
// worktree, which only borrows the main checkout's record.
func (l launcher) withStartRecording(process Process) Process {
	if l.options.Root == l.record.Root {
		process.checkout, process.server = l.checkout, l.address.Name()
	}
	return process
}

// RecordStart saves the outcome of a start for "mcpm status". Pass nil if the server started.
func (p Process) RecordStart(failure error) {
	// Errors are ignored, because failing to save the outcome is no reason to stop a server.
	switch {
	case p.server == "":
	case failure == nil:
		_ = p.checkout.ForgetFailedStarts(p.server)
	default:
		_ = p.checkout.SaveFailedStart(p.server, p.Redact(failure.Error()))
	}
}

// startTracker follows a session's first messages to learn whether the server started.
type startTracker struct {
	process Process

	mutex        sync.Mutex
	firstRequest time.Time
	started      bool
	// gotError is true once the server has replied with an error.
	gotError bool
}

func (t *startTracker) onRequest() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.firstRequest.IsZero() {
		t.firstRequest = time.Now()
	}
}

// onReply records a successful start at the first result. An error is not yet a failure, because a client whose
// first handshake is refused tries another kind.
func (t *startTracker) onReply(isResult bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.gotError = t.gotError || !isResult
	if !t.started && isResult {
		t.started = true
		t.process.RecordStart(nil)
	}
}

// onExit records a failure, unless the server had started or the client left too soon to tell.
func (t *startTracker) onExit(status int, err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	asked, stopped := !t.firstRequest.IsZero(), child.WasStopped(status)
	switch {
	case t.started:
	case err != nil:
		t.process.RecordStart(err)
	case asked && t.process.bridge != nil:
		t.process.RecordStart(errors.New("its URL could not be reached, or refused every request"))
	case t.gotError:
		t.process.RecordStart(errors.New("it answered only with errors"))
	case stopped && asked && time.Since(t.firstRequest) > slowStartLimit:
		t.process.RecordStart(fmt.Errorf("it gave no answer in %s", time.Since(t.firstRequest).Round(time.Second)))
	case !stopped && (asked || status != 0):
		t.process.RecordStart(fmt.Errorf("it ended with status %d before it answered", status))
	}
}
