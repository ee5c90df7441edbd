package local

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"

	"mcpm/guard/child"
	"mcpm/providers/disk"
	"mcpm/providers/secrets"
	"mcpm/providers/state"
	"mcpm/spec/remedy"
)

// GatheredScope is the scope that tells a sender process to wait for GatherTime before it sends, so that one sender
// covers a burst of events.
const (
	GatheredScope = "gathered"
	GatherTime    = 2 * time.Second
)

// EnrolmentPath returns the file of fleet settings, which exists only if the machine has opted in to export.
func EnrolmentPath(home state.Home) string { return home.FleetPath("settings.json") }

// StartExport starts "mcpm fleet" as a detached process that sends records to the fleet's collector, and does not wait
// for it. scope tells that process what to send.
func StartExport(home state.Home, scope string, env []string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// The sender inherits this process's working folder, so that relative paths in its variables stay valid.
	sender := exec.Command(self, "fleet", "--export-scope", scope)
	sender.Env = append(slices.Clone(env), state.HomeVariable+"="+string(home))
	sender.SysProcAttr = child.Detached()
	if err := sender.Start(); err != nil {
		return remedy.With(fmt.Errorf("cannot start the sender of fleet records: %w", err),
			`They stay queued; "mcpm fleet" sends them`)
	}
	go func() { _ = sender.Wait() }()
	return nil
}

// Exporter starts the export of a guard's events. Only the saved opt-in enables it. An environment variable cannot,
// because a repository can set a relay's variables through a client's config file.
type Exporter struct {
	Home state.Home
	// Env is the sender's environment. It must contain neither MCPM_FLEET nor a server's secret.
	Env []string

	mutex     sync.Mutex
	lastStart time.Time
}

// Notify must be called after logging an event. It starts a sender process, unless the previous sender is still waiting
// and will see the event.
func (e *Exporter) Notify() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if time.Since(e.lastStart) < GatherTime || !disk.Exists(EnrolmentPath(e.Home)) {
		return nil
	}
	e.lastStart = time.Now()
	store := secrets.StoreVariable + "=" + os.Getenv(secrets.StoreVariable)
	return StartExport(e.Home, GatheredScope, append(slices.Clone(e.Env), store))
}
