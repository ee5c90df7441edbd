package events

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"
)

const (
	dirVariable, serverVariable = "EVENTS_TEST_DIR", "EVENTS_TEST_SERVER"
	smallLog                    = 128 << 10
	quietCount, floodCount      = 60, 3000
)

// TestMain lets the test binary act as a process that writes events.
func TestMain(m *testing.M) {
	dir, server := os.Getenv(dirVariable), os.Getenv(serverVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	log, count, pause := &Log{dir: dir, maxSize: smallLog}, quietCount, 3*time.Millisecond
	if server == "flood" {
		count, pause = floodCount, 0
	}
	for i := range count {
		if err := log.Add(Event{Server: server, Rule: "r", Note: strconv.Itoa(i)}); err != nil {
			panic(err)
		}
		time.Sleep(pause)
	}
}

func readAll(t *testing.T, dir string) (events []Event) {
	t.Helper()
	for event, err := range Read(dir) {
		if err != nil {
			t.Fatal(err)
		}
		events = append(events, event)
	}
	return events
}

func TestProcessesLoseNothingToAFlood(t *testing.T) {
	dir := t.TempDir()
	servers := []string{"flood", "a", "b", "c", "d", "e", "f"}
	var writers []*exec.Cmd
	for _, server := range servers {
		writer := exec.Command(os.Args[0])
		writer.Env, writer.Stderr = []string{dirVariable + "=" + dir, serverVariable + "=" + server}, os.Stderr
		if err := writer.Start(); err != nil {
			t.Fatal(err)
		}
		writers = append(writers, writer)
	}
	for _, writer := range writers {
		if err := writer.Wait(); err != nil {
			t.Error(err)
		}
	}
	notes := map[string][]string{}
	for _, event := range readAll(t, dir) {
		if event.Count == 0 {
			notes[event.Server] = append(notes[event.Server], event.Note)
		}
	}
	for _, server := range servers {
		got, first := notes[server], 0
		if server == "flood" {
			first = floodCount - len(got)
		}
		if server == "flood" && (first == 0 || first == floodCount) || server != "flood" && len(got) != quietCount {
			t.Errorf("%s has %d events; want the flood partly summarised, and other servers complete", server, len(got))
		}
		for i, note := range got {
			if note != strconv.Itoa(first+i) {
				t.Fatalf("event %d of %s has the note %s, want its number", first+i, server, note)
			}
		}
	}
	if info, err := os.Stat(filepath.Join(dir, logName)); err != nil || info.Size() > smallLog {
		t.Errorf("Stat(log) = %v, %v; want a size of at most smallLog", info, err)
	}
}

func TestPartialLinesAndNewerFormats(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "events")
	log, path := Open(dir), filepath.Join(dir, logName)
	if _, err := os.Stat(dir); err == nil || readAll(t, dir) != nil {
		t.Fatal("the log's folder exists before any event was added")
	}
	want := Event{
		Time: time.Unix(1, 0).UTC(), Stack: "s", Server: "a", Rule: "r", Action: "block", Observed: true, Method: "m",
		Tool: "t", Path: "p", Note: "a\nb",
	}
	add := func(after string) {
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err == nil {
			fmt.Fprint(file, after)
			file.Close()
		}
		if err := log.Add(want); err != nil {
			t.Fatal(err)
		}
	}
	add("")
	add(`{"format_version":1,"ti`)
	if got := readAll(t, dir); len(got) != 2 || got[1] != want {
		t.Errorf("events = %+v, want the two complete ones", got)
	}
	for name, mode := range map[string]os.FileMode{dir: 0o700, path: 0o600} {
		if info, _ := os.Stat(name); runtime.GOOS != "windows" && info.Mode().Perm() != mode {
			t.Errorf("%s has mode %v, want it to be private", name, info.Mode())
		}
	}
	add(`{"format_version":2,"rule":[]}`)
	var last error
	for _, err := range Read(dir) {
		last = err
	}
	if !strings.Contains(fmt.Sprint(last), "Upgrade mcpm") {
		t.Errorf("error for a newer format = %v, want advice to upgrade", last)
	}
}
