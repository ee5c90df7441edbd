package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"mcpm/guard/events"
	"mcpm/providers/otlp"
	"mcpm/providers/state"
	"mcpm/testscripts/otlpreceiver"
)

func TestABacklogIsBoundedAndSentOnce(t *testing.T) {
	collector := otlpreceiver.Start()
	defer collector.Close()
	variables := map[string]string{
		OptInVariable: "on", "MCPM_SECRET_STORE": "file", "OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL,
	}
	f := Fleet{Home: state.Home(t.TempDir()), Getenv: func(name string) string { return variables[name] }}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	_, err := f.Enrol(t.Context())
	must(err)
	queue, log := f.stateOutbox(), events.Open(f.Home.EventsDir())
	must(os.MkdirAll(string(queue), 0o700))
	for i := range maxQueued {
		content := fmt.Sprintf(`{"format_version":1,"event":"%d"}`, i)
		if i == 5 {
			content = "damaged"
		}
		must(os.WriteFile(filepath.Join(string(queue), fmt.Sprintf("%020d.json", i)), []byte(content), 0o600))
		must(log.Add(events.Event{Time: time.Now()}))
	}
	must(queue.add(otlp.Record{Time: time.Now(), Event: "newest"}))

	for _, want := range []int{2*maxQueued - 1, 0} {
		if receipt, err := f.Deliver(t.Context()); receipt.Sent != want || err == nil {
			t.Errorf("Deliver sent %d records with error %v, want %d and an error for the damaged one",
				receipt.Sent, err, want)
		}
	}
	lines, err := collector.Take(0)
	must(err)
	if len(lines) != 2*maxQueued-1 || lines[0][:2] != "1 " || lines[maxQueued-2][:6] != "newest" {
		t.Errorf("the collector got %d records starting with %q, want %d starting with event 1",
			len(lines), lines[0], 2*maxQueued-1)
	}
}
