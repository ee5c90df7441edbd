package memory

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"mcpm/guard/behaviour/flow/prints"
)

func open(t *testing.T, path string) *Memory {
	m, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func TestViewsOfOneFileAgree(t *testing.T) {
	dir := t.TempDir()
	writer, reader := open(t, filepath.Join(dir, "a")), open(t, filepath.Join(dir, "a"))
	if other := open(t, filepath.Join(dir, "b")); writer.Key != reader.Key || writer.Key == other.Key {
		t.Fatal("want one key for each file")
	}
	p, done := writer.Key.Name("test", "a"), writer.Begin()
	sighting := Sighting{Result: writer.AddResult(Result{Server: "mail", Tool: "read"}, true, false), Class: 3}
	time.AfterFunc(20*time.Millisecond, func() { writer.Add(p, sighting); done() })
	reader.Wait()
	if got := reader.Find(p, nil); !slices.Equal(got, []Sighting{sighting}) || reader.FirstUntrusted().Tool != "read" {
		t.Errorf("got %v after %+v", got, reader.FirstUntrusted())
	}
	if !writer.AddFact(p) || reader.AddFact(p) || !reader.HasFact(p) || reader.HasFact(p+2) {
		t.Error("a fact is not new exactly once")
	}
}

func TestAFloodDoesNotDisplaceWhatIsMoreTelling(t *testing.T) {
	m, p := Unshared(), prints.Print(0xfeedfacecafebeef)
	for result := range uint64(5) {
		m.Add(p, Sighting{Result: result + 1, Class: 1})
	}
	for range 1000 {
		m.Add(prints.Print(rand.Uint64()<<bucketBits)|p%(1<<bucketBits), Sighting{Result: 9})
	}
	if got := m.Find(p, nil); !slices.Equal(got, []Sighting{{Result: 1, Class: 1}, {Result: 5, Class: 1}}) {
		t.Errorf("want the first and the last sighting, got %v", got)
	}
}
