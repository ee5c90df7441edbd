package launch

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// slowStart is how long a client must have waited for its giving up to count against the server.
const slowStart = 5 * time.Second

// stoppedStatuses are those of SIGHUP, SIGINT, SIGKILL and SIGTERM, with which clients stop a server.
var stoppedStatuses = []int{129, 130, 137, 143}

// RecordStart keeps for "mcpm status" how a start went; failure is nil if it worked.
func (p Process) RecordStart(failure error) {
	// A note that cannot be kept is no reason to stop a server.
	switch {
	case p.server == "":
	case failure == nil:
		_ = p.checkout.ForgetFailedStarts(p.server)
	default:
		_ = p.checkout.SaveFailedStart(p.server, p.Redact(failure.Error()))
	}
}

// startWatch follows a session's first messages to learn whether the server came up.
type startWatch struct {
	process Process

	mutex      sync.Mutex
	firstAsked time.Time
	started    bool
	// refused says that the server has answered with an error.
	refused bool
}

func (w *startWatch) asked() {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.firstAsked.IsZero() {
		w.firstAsked = time.Now()
	}
}

// answered waits for a result. A client that gets an error for its first greeting tries another.
func (w *startWatch) answered(isResult bool) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.refused = w.refused || !isResult
	if !w.started && isResult {
		w.started = true
		w.process.RecordStart(nil)
	}
}

// ended records a failure, unless the server had started or its client left too soon to tell.
func (w *startWatch) ended(status int, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	asked, stopped := !w.firstAsked.IsZero(), slices.Contains(stoppedStatuses, status)
	switch {
	case w.started:
	case err != nil:
		w.process.RecordStart(err)
	case asked && w.process.bridge != nil:
		w.process.RecordStart(errors.New("its URL could not be reached, or refused every request"))
	case w.refused:
		w.process.RecordStart(errors.New("it answered only with errors"))
	case stopped && asked && time.Since(w.firstAsked) > slowStart:
		w.process.RecordStart(fmt.Errorf("it gave no answer in %s", time.Since(w.firstAsked).Round(time.Second)))
	case !stopped && (asked || status != 0):
		w.process.RecordStart(fmt.Errorf("it ended with status %d before it answered", status))
	}
}
