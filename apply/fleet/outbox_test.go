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
		Variable: "on", "MCPM_SECRET_STORE": "file", "OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL,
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
	box, log := f.stateOutbox(), events.Open(f.Home.EventsDir())
	must(os.MkdirAll(string(box), 0o700))
	for i := range maxQueued {
		content := fmt.Sprintf(`{"format_version":1,"event":"%d"}`, i)
		if i == 5 {
			content = "damaged"
		}
		must(os.WriteFile(filepath.Join(string(box), fmt.Sprintf("%020d.json", i)), []byte(content), 0o600))
		must(log.Add(events.Event{Time: time.Now()}))
	}
	must(box.add(otlp.Record{Time: time.Now(), Event: "newest"}))

	for _, want := range []int{2*maxQueued - 1, 0} {
		if receipt, err := f.Deliver(t.Context()); receipt.Sent != want || err == nil {
			t.Errorf("sent %d, want %d and word of the damaged record: %v", receipt.Sent, want, err)
		}
	}
	lines, err := collector.Take(0)
	must(err)
	if len(lines) != 2*maxQueued-1 || lines[0][:2] != "1 " || lines[maxQueued-2][:6] != "newest" {
		t.Errorf("got %d records, from %s", len(lines), lines[0])
	}
}
