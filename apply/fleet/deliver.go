package fleet

import (
	"context"
	"errors"
	"maps"
	"path/filepath"

	"mcpm/guard/events"
	"mcpm/providers/disk"
	"mcpm/providers/otlp"
)

// A batch is sent as soon as it reaches either limit. By default a collector accepts requests of up to 4 MiB.
const (
	batchRecords = 512
	batchBytes   = 512 << 10
)

const progressName = "sent.json"

// Receipt is the result of a delivery.
type Receipt struct {
	// Endpoint is empty if the machine does not export.
	Endpoint string        `json:"endpoint,omitempty"`
	Protocol otlp.Protocol `json:"protocol,omitempty"`
	Sent     int           `json:"sent"`
	Rejected int           `json:"rejected"`
}

// progress records how much of the guards' event log has been sent.
type progress struct {
	disk.Versioned
	Last events.Mark `json:"last"`
}

var progressFormat = disk.Format[progress]{
	Name: "note of what was sent", Version: 1, Remedy: "Delete it; all that the guards have logged is then sent again",
}

func (f Fleet) saveProgress(last events.Mark) error {
	return progressFormat.Save(f.Home.FleetPath(progressName), progress{progressFormat.Current(), last})
}

// Deliver makes one attempt to send every queued record. It sets this process's proxy and certificate variables to
// the values saved at the opt-in.
func (f Fleet) Deliver(ctx context.Context) (Receipt, error) {
	return f.deliver(ctx, Everything, func() {})
}

// deliver sends the records in a scope. It calls onLocked once it holds the lock that makes it the only sender, before
// it reads the queues.
func (f Fleet) deliver(ctx context.Context, scope ExportScope, onLocked func()) (Receipt, error) {
	unlock, err := disk.Lock(ctx, f.lockPath("sending"), func() {})
	if err != nil {
		return Receipt{}, err
	}
	defer unlock()
	onLocked()
	settings, err := f.settings()
	if err != nil || settings == nil {
		return Receipt{}, err
	}
	if err := errors.Join(f.loadCredentials(ctx, settings), settings.setNetworkVariables()); err != nil {
		return Receipt{}, err
	}
	d := delivery{Fleet: f, client: otlp.Client{Settings: settings.Collector, Name: "mcpm", Version: f.Version}}
	d.client.Resource, d.Endpoint, d.Protocol = f.resource(settings.Machine), d.client.Endpoint, d.client.Protocol
	maps.Copy(d.client.Resource, settings.Collector.Resource)

	queues := []outbox{f.stateOutbox(), f.driftOutbox()}
	if scope == DriftOnly {
		queues = queues[1:]
	}
	for _, queue := range queues {
		if err := d.sendOutbox(ctx, queue); err != nil {
			return d.Receipt, err
		}
	}
	if scope != DriftOnly && settings.Machine != "" {
		err = d.sendEvents(ctx, settings.Machine)
	}
	return d.Receipt, errors.Join(err, d.unreadable)
}

// lockPath returns the path of a lock file. It is in the cache, because a sender started by a plan may write
// nowhere else.
func (f Fleet) lockPath(name string) string {
	return filepath.Join(string(f.driftOutbox()), name+".lock")
}

// delivery is one attempt to send the queued records. Its Receipt counts what has been sent so far.
type delivery struct {
	Fleet
	Receipt
	client otlp.Client
	// unreadable collects the errors of records that were skipped so that they do not block the others.
	unreadable error
}

func (d *delivery) send(ctx context.Context, batch []otlp.Record) error {
	if len(batch) == 0 {
		return nil
	}
	rejected, err := d.client.Export(ctx, batch)
	if err == nil {
		d.Sent, d.Rejected = d.Sent+len(batch)-rejected, d.Rejected+rejected
	}
	return err
}

// sendOutbox sends an outbox's records in batches, and deletes each batch once the collector has taken it.
func (d *delivery) sendOutbox(ctx context.Context, queue outbox) error {
	for waiting := queue.paths(); len(waiting) > 0; {
		var batch []otlp.Record
		var paths []string
		for size := 0; len(waiting) > 0 && len(batch) < batchRecords && size < batchBytes; waiting = waiting[1:] {
			file, readErr := disk.Read(waiting[0])
			queued, err := queuedRecordFormat.Decode(file)
			d.unreadable = errors.Join(d.unreadable, readErr, err)
			if queued.Version() > 0 {
				batch, paths, size = append(batch, queued.Record), append(paths, waiting[0]), size+len(file.Data)
			}
		}
		if err := d.send(ctx, batch); err != nil {
			return err
		}
		if err := removeFiles(paths); err != nil {
			return err
		}
	}
	return nil
}

// sendEvents sends the guards' events that have not been sent yet, and saves its progress after each batch.
func (d *delivery) sendEvents(ctx context.Context, machine string) error {
	sent, err := progressFormat.Load(d.Home.FleetPath(progressName))
	if err != nil {
		return err
	}
	var batch []otlp.Record
	flush := func() error {
		if err := d.send(ctx, batch); err != nil || len(batch) == 0 {
			return err
		}
		batch = nil
		return d.saveProgress(sent.Last)
	}
	for entry, err := range events.After(d.Home.EventsDir(), sent.Last) {
		if err != nil {
			return errors.Join(flush(), err)
		}
		batch, sent.Last = append(batch, guardRecord(machine, entry.Event)), entry.Mark
		if len(batch) == batchRecords {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	return flush()
}
