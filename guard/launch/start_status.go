package launch

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// If a client stops a server that has not answered within slowStartLimit, that counts as a failed start.
const slowStart = 5 * time.Second

// stoppedStatuses are the exit statuses for SIGHUP, SIGINT, SIGKILL and SIGTERM, which clients use to stop a
// server.
var stoppedStatuses = []int{129, 130, 137, 143}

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

func (w *startTracker) onRequest() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.firstRequest.IsZero() {
		w.firstRequest = time.Now()
	}
}

// onReply records a successful start at the first result. An error is not yet a failure, because a client whose
// first handshake is refused tries another kind.
func (w *startTracker) onReply(isResult bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.gotError = w.gotError || !isResult
	if !w.started && isResult {
		w.started = true
		w.process.RecordStart(nil)
	}
}

// onExit records a failure, unless the server had started or the client left too soon to tell.
func (w *startTracker) onExit(status int, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	asked, stopped := !w.firstRequest.IsZero(), slices.Contains(stoppedStatuses, status)
	switch {
	case w.started:
	case err != nil:
		w.process.RecordStart(err)
	case asked && w.process.bridge != nil:
		w.process.RecordStart(errors.New("its URL could not be reached, or refused every request"))
	case w.gotError:
		w.process.RecordStart(errors.New("it answered only with errors"))
	case stopped && asked && time.Since(w.firstRequest) > slowStart:
		w.process.RecordStart(fmt.Errorf("it gave no answer in %s", time.Since(w.firstRequest).Round(time.Second)))
	case !stopped && (asked || status != 0):
		w.process.RecordStart(fmt.Errorf("it ended with status %d before it answered", status))
	}
}
