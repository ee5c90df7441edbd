package fleet

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"mcpm/guard/local"
	"mcpm/providers/disk"
	"mcpm/providers/otlp"
	"mcpm/providers/state"
)

// ExportScope says which records a sender delivers.
type ExportScope string

// The scopes that a sender can be started with.
const (
	Everything ExportScope = "everything"
	// DriftOnly sends only drift records, and writes only to the cache.
	DriftOnly ExportScope = "drift"
	// AfterBurst is like Everything, but first waits for a burst of guard events to be logged.
	AfterBurst ExportScope = local.GatheredScope
)

const (
	// A sender retries after about 1, 2, 4 … seconds. After maxAttempts it leaves the records for the next sender.
	maxAttempts = 7
	maxWait     = 5 * time.Minute
)

// StartSender starts a sender process for the scope, and does not wait for it.
func StartSender(home state.Home, scope ExportScope, env []string) error {
	return local.StartExport(home, string(scope), env)
}

// RunSender is the main loop of a sender process. However many senders are started, only one sends at a time, and only
// one more waits for each scope.
func (f Fleet) RunSender(ctx context.Context, scope ExportScope) error {
	if scope == AfterBurst {
		scope = Everything
		sleep(ctx, local.GatherTime)
	}
	var wait time.Duration
	for attempt := 1; ; attempt++ {
		if !f.stillEnabled() {
			return nil
		}
		release, first := f.becomeNextSender(ctx, scope)
		if !first {
			return nil
		}
		var err error
		sleep(ctx, wait)
		if f.stillEnabled() {
			_, err = f.deliver(ctx, scope, release)
		}
		release()
		transient, ok := errors.AsType[*otlp.TransientError](err)
		if !ok || attempt == maxAttempts {
			return err
		}
		shortest := time.Second << attempt / 4 // Jitter makes the wait between one and three times this long.
		wait = min(max(shortest+rand.N(2*shortest), transient.After), maxWait)
	}
}

// stillEnabled reports whether the machine is enrolled or has drift records to send. It is false once the machine
// has opted out or mcpm's home was deleted. A sender must then exit without recreating any folder.
func (f Fleet) stillEnabled() bool {
	return disk.Exists(local.EnrolmentPath(f.Home)) || len(f.driftOutbox().paths()) > 0
}

// becomeNextSender tries to become the only sender that waits for a scope. If another sender is already waiting, first
// is false, and that other sender will deliver all queued records. Otherwise the caller must call release, which may be
// called more than once.
func (f Fleet) becomeNextSender(ctx context.Context, scope ExportScope) (release func(), first bool) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	unlock, err := disk.Lock(ctx, f.lockPath("next-"+string(scope)), giveUp)
	if err != nil {
		return nil, false
	}
	return sync.OnceFunc(unlock), true
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}
