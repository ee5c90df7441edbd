package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mcpm/plan/change"
	"mcpm/plan/workspace"
	"mcpm/providers/disk"
	"mcpm/providers/otlp"
)

// maxQueued limits an outbox. Beyond it the oldest records are dropped, since later records supersede them.
const maxQueued = 1000

// outbox is a folder of records that are waiting to be sent, one per file.
type outbox string

type queuedRecord struct {
	disk.Versioned
	otlp.Record
}

var queuedRecordFormat = disk.Format[queuedRecord]{Name: "fleet record", Version: 1, Remedy: "Delete it"}

// stateOutbox returns the outbox for the records of changes and inventories.
func (f Fleet) stateOutbox() outbox { return outbox(f.Home.FleetPath("outbox")) }

// driftOutbox returns a folder in the cache, because "mcpm plan" may write nowhere else.
func (f Fleet) driftOutbox() outbox { return outbox(filepath.Join(f.Home.CacheDir(), "drift")) }

// QueueChange queues the outcome of an apply, rollback or destroy, with the servers that the checkout has
// afterwards. The stack argument is used only if the checkout has no applied record.
func (f Fleet) QueueChange(
	ws *workspace.Workspace, command, stack string, outcome Outcome, report change.Report,
) error {
	applied, err := ws.Checkout.Record()
	if err != nil {
		return err
	}
	if !applied.Applied() {
		applied.Stack = stack
	}
	return f.stateOutbox().add(changeRecord(command, outcome, ws, applied, report))
}

// QueueDrift queues a drift record. It queues nothing for a checkout that was never applied.
func (f Fleet) QueueDrift(ws *workspace.Workspace, drift Drift) (queued bool, err error) {
	applied, err := ws.Checkout.Record()
	if err != nil || !applied.Applied() {
		return false, err
	}
	return true, f.driftOutbox().add(driftRecord(applied, drift))
}

// QueueInventory queues a list of servers and packages for each checkout on the machine.
func (f Fleet) QueueInventory(host workspace.Host) error {
	records, err := f.Home.Records("")
	for _, applied := range records {
		err = errors.Join(err, f.stateOutbox().add(stateRecord("mcpm.inventory", host.At(applied.Root), applied)))
	}
	return err
}

// add queues a record, and drops the oldest ones beyond maxQueued.
func (o outbox) add(record otlp.Record) error {
	name := fmt.Sprintf("%020d-%d.json", record.Time.UnixNano(), os.Getpid())
	err := queuedRecordFormat.Save(filepath.Join(string(o), name), queuedRecord{queuedRecordFormat.Current(), record})
	paths := o.paths()
	return errors.Join(err, removeFiles(paths[:max(0, len(paths)-maxQueued)]))
}

// paths returns the files of the queued records, oldest first.
func (o outbox) paths() (paths []string) {
	entries, _ := os.ReadDir(string(o)) // A missing folder is an empty outbox.
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") {
			paths = append(paths, filepath.Join(string(o), entry.Name()))
		}
	}
	return paths
}

func removeFiles(paths []string) (err error) {
	for _, path := range paths {
		err = errors.Join(err, disk.Remove(path))
	}
	return err
}
