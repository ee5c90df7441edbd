package fleet

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"mcpm/guard/child"
	"mcpm/providers/disk"
	"mcpm/providers/otlp"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// ExportScope is what a sender is started for.
type ExportScope string

// The errands.
const (
	Everything ExportScope = "everything"
	// DriftOnly writes nothing but the cache.
	DriftOnly ExportScope = "drift"
	// Gathered is Everything, once a burst of guard events has had time to be logged.
	Gathered ExportScope = "gathered"
)

const (
	gatherTime = 2 * time.Second
	// A sender tries again after about 1, 2, 4 … seconds, and then leaves the records to the next.
	attempts    = 7
	longestWait = 5 * time.Minute
)

// Start starts a sender that outlives this process, and does not wait for it.
func Start(home state.Home, errand ExportScope, env []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	sender := exec.Command(self, "fleet", "--errand", string(errand))
	// Its folder is that of the command, from which relative paths in the variables start.
	sender.Env, sender.SysProcAttr = append(slices.Clone(env), state.HomeVariable+"="+string(home)), child.Detached()
	if err := sender.Start(); err != nil {
		return remedy.With(fmt.Errorf("cannot start the sender of fleet records: %w", err),
			"They stay queued; \"mcpm fleet\" sends them")
	}
	go func() { _ = sender.Wait() }()
	return nil
}

// Run is a sender's work. However many are started, one sends and one waits for each errand.
func (f Fleet) Run(ctx context.Context, errand ExportScope) error {
	if errand == Gathered {
		errand = Everything
		sleep(ctx, gatherTime)
	}
	var wait time.Duration
	for attempt := 1; ; attempt++ {
		if !f.inUse() {
			return nil
		}
		leave, first := f.queue(ctx, errand)
		if !first {
			return nil
		}
		var err error
		sleep(ctx, wait)
		if f.inUse() {
			_, err = f.deliver(ctx, errand, leave)
		}
		leave()
		transient, ok := errors.AsType[*otlp.TransientError](err)
		if !ok || attempt == attempts {
			return err
		}
		backoff := time.Second << attempt / 4
		wait = min(max(backoff+rand.N(2*backoff), transient.After), longestWait)
	}
}

// inUse is false once the machine has opted out or its home is deleted, which a sender must not make again.
func (f Fleet) inUse() bool {
	return disk.Exists(f.Home.FleetPath(enrolmentName)) || len(f.driftBox().letters()) > 0
}

// queue takes the place of the next to send. If another has it, that one will find this sender's records too.
func (f Fleet) queue(ctx context.Context, errand ExportScope) (leave func(), first bool) {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	unlock, err := disk.Lock(ctx, f.lockPath("next-"+string(errand)), giveUp)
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

// Exporter has a guard's events sent. It goes by the recorded opt-in alone, since
// a repository can set a relay's variables through a client's file.
type Exporter struct {
	Home state.Home
	// Env is the sender's environment, which must hold neither [Variable] nor a server's secret.
	Env []string

	mutex sync.Mutex
	rung  time.Time
}

// Notify follows the logging of an event. It starts a sender, unless the last one is still gathering.
func (a *Exporter) Notify() error {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if time.Since(a.rung) < gatherTime || !disk.Exists(a.Home.FleetPath(enrolmentName)) {
		return nil
	}
	a.rung = time.Now()
	return Start(a.Home, Gathered,
		append(slices.Clone(a.Env), secrets.StoreVariable+"="+os.Getenv(secrets.StoreVariable)))
}
