package probe

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpm/guard/confine"
	"mcpm/spec/lazy"
	"mcpm/spec/lock"
)

// watcher collects the signs of why a server does not answer, and decides how long to wait for it.
type watcher struct {
	// waitsForSlowStart extends the limit to slowStartTimeout, unless the server shows that it is stuck.
	waitsForSlowStart bool
	// waitsForever is true if a person is watching, and can interrupt.
	waitsForever bool

	mutex        sync.Mutex
	log          []string
	refusedHosts []string
}

// timeoutError is the [Failure.Reason] for a server that was stopped because it was silent.
type timeoutError string

func (e timeoutError) Error() string { return string(e) }

var (
	networkError = lazy.Regexp(`(?i)fetch failed|getaddrinfo|ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNRE(FUSED|SET)|` +
		`no such host|name resolution|name or service not known|connection refused|(failed|unable) to connect`)
	listensOnPort = lazy.Regexp(`(?i)(listening|running|started|available) (on|at):? +(port|https?://|[\w.]*:\d)`)
)

// ReportsNetworkError reports whether the server said that it could not reach a host.
func (f *Failure) ReportsNetworkError() bool {
	return slices.ContainsFunc(f.Log, networkError().MatchString)
}

// ListensOnPort reports whether the server went silent after saying that it serves HTTP.
func (f *Failure) ListensOnPort() bool {
	return f.TimedOut && slices.ContainsFunc(f.Log, listensOnPort().MatchString)
}

func (w *watcher) addLine(line string) {
	const maxLines = 100
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.log = appendLine(w.log, line, maxLines)
}

func (w *watcher) addRefusal(refusal confine.Refusal) {
	const maxHosts = 3
	host := strings.TrimSuffix(refusal.Target, ":443")
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if refusal.Kind == confine.RefusedHost && len(w.refusedHosts) < maxHosts && !slices.Contains(w.refusedHosts, host) {
		w.refusedHosts = append(w.refusedHosts, host)
	}
}

// failure returns a failure with everything that has been collected so far.
func (w *watcher) failure(reason string) *Failure {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return &Failure{
		Reason: reason, Output: slices.Clone(w.log[max(0, len(w.log)-maxShownLines):]), Log: slices.Clone(w.log),
		RefusedHosts: slices.Clone(w.refusedHosts),
	}
}

// enforceTimeout calls stop with a [timeoutError] once the server has had its time, unless ctx ends first.
func (w *watcher) enforceTimeout(ctx context.Context, stop context.CancelCauseFunc) {
	if w.waitsForever {
		return
	}
	started := time.Now()
	for _, limit := range []time.Duration{answerTimeout, slowStartTimeout} {
		select {
		case <-ctx.Done():
			return
		case <-time.After(limit - time.Since(started)):
		}
		signs := w.failure("")
		signs.TimedOut = true
		switch {
		case w.waitsForSlowStart && len(signs.RefusedHosts) > 0 && signs.ReportsNetworkError():
			stop(timeoutError("it does not answer without the network"))
		case !w.waitsForSlowStart || signs.ListensOnPort() || limit == slowStartTimeout:
			stop(timeoutError(fmt.Sprintf("%s%.0fs", lock.NoAnswer, limit.Seconds())))
		}
	}
}
