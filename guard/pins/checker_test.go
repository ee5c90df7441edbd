package pins

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"mcpm/guard/frame"
)

// sharedStore keeps a Memory as bytes, so that checkers share only what separate processes would.
type sharedStore struct {
	mutex  sync.Mutex
	saved  []byte
	broken error
}

func (s *sharedStore) Load() (memory Memory, err error) {
	err = s.Update(func(stored *Memory) bool { memory = *stored; return false })
	return memory, err
}

func (s *sharedStore) Update(change func(*Memory) bool) (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	var memory Memory
	if s.saved != nil {
		err = json.Unmarshal(s.saved, &memory)
	}
	err = errors.Join(err, s.broken)
	if err == nil && change(&memory) {
		s.saved, err = json.Marshal(memory)
	}
	return err
}

func openChecker(t rapid.TB, store Store, basis string, reviewed *Catalog) *Checker {
	c := &Checker{Reviewed: reviewed, Basis: basis, Store: store, OnError: func(err error) { t.Error(err) },
		Redact: func(v frame.Value) frame.Value {
			return bytes.ReplaceAll(v, []byte("fake-secret"), []byte("hidden"))
		}}
	if err := c.Open(); err != nil {
		t.Fatal(err)
	}
	return c
}

func checkTools(c *Checker, hasMore bool, definitions ...Definition) []Status {
	var page [][]byte
	for _, definition := range definitions {
		page = append(page, []byte(definition.JSON))
	}
	return c.Check(Tool, page, hasMore)
}

func expect(t *testing.T, got []Status, want ...Status) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestCheckerComparesAServerWithItsCapture(t *testing.T) {
	store, echo, shell := new(sharedStore), tool(t, "echo", "Echoes."), tool(t, "shell", "Uses sh.")
	reviewed := NewCatalog([]Definition{echo}, []Key{shell.Key})
	c := openChecker(t, store, "first", &reviewed)
	expect(t, checkTools(c, false, echo), Reviewed)
	if store.saved != nil {
		t.Errorf("stored %s, want nothing stored for reviewed definitions", store.saved)
	}
	changed, added := tool(t, "echo", "Echoes fake-secret."), tool(t, "new", "Is new.")
	expect(t, checkTools(c, false, changed, added, shell, Definition{JSON: `{}`}), Changed, New, PinnedLocally, Changed)
	expect(t, checkTools(openChecker(t, store, "first", &reviewed), false, tool(t, "shell", "Uses zsh.")), Changed)
	if bytes.Contains(store.saved, []byte("fake-secret")) {
		t.Errorf("a secret was stored: %s", store.saved)
	}

	before := c.Revision()
	err := store.Update(func(m *Memory) bool { m.Accept(slices.Clone(m.Withheld[:1])); return true })
	if err != nil || c.Revision() == before {
		t.Fatalf("Revision() did not change after an acceptance (error %v)", err)
	}
	expect(t, checkTools(c, false, changed, added, echo), PinnedLocally, New, Reviewed)
	expect(t, checkTools(openChecker(t, store, "second", &reviewed), false, changed), Changed)
}

func TestFirstUseEndsWithTheFirstWholeList(t *testing.T) {
	c := openChecker(t, new(sharedStore), "", nil)
	expect(t, checkTools(c, false))
	expect(t, checkTools(c, true, tool(t, "a", "")), PinnedLocally)
	expect(t, checkTools(c, false, tool(t, "b", "")), PinnedLocally)
	expect(t, checkTools(c, false, tool(t, "a", ""), tool(t, "b", "Differs."), tool(t, "c", "")), PinnedLocally, Changed,
		New)
	expect(t, c.Check(Instructions, [][]byte{[]byte(`"Came late."`)}, false), New)
}

func TestABrokenStoreLetsNoChangeThrough(t *testing.T) {
	store, failures := new(sharedStore), 0
	c := openChecker(t, store, "", nil)
	store.broken, c.OnError = errors.New("the disk is full"), func(error) { failures++ }
	expect(t, checkTools(c, false, tool(t, "a", "")), PinnedLocally)
	expect(t, checkTools(c, false, tool(t, "a", "Differs.")), Changed)
	if failures != 2 {
		t.Errorf("%d failures were reported, want 2", failures)
	}
}

func TestOnlyOneRacingRelayPinsAtFirstUse(t *testing.T) {
	store := new(sharedStore)
	checkers, statuses := make([]*Checker, 20), make([]Status, 20)
	for i := range checkers {
		checkers[i] = openChecker(t, store, "", nil)
	}
	var group sync.WaitGroup
	for i, c := range checkers {
		group.Go(func() { statuses[i] = checkTools(c, false, tool(t, "a", fmt.Sprint(i)))[0] })
	}
	group.Wait()
	slices.Sort(statuses)
	if statuses[0] != PinnedLocally || statuses[1] != Changed || statuses[19] != Changed {
		t.Errorf("sorted statuses = %v, want one PinnedLocally and the rest Changed", statuses)
	}
}

func TestSeveralRelaysAgreeWithASingleRelay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var reviewed *Catalog
		if rapid.Bool().Draw(t, "captured") {
			reviewed = new(NewCatalog([]Definition{tool(t, "a", "1")}, []Key{{Tool, "b"}}))
		}
		store, alone := new(sharedStore), openChecker(t, nil, "", reviewed)
		relays := []*Checker{
			openChecker(t, store, "", reviewed), openChecker(t, store, "", reviewed), openChecker(t, store, "", reviewed),
		}
		for range rapid.IntRange(1, 12).Draw(t, "lists") {
			var page []Definition
			// Pages are never empty, because an empty page ends a first use only in a relay that saw the pages before it.
			for _, name := range rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), 1, 3, rapid.ID).Draw(t,
				"names") {
				page = append(page, tool(t, name, rapid.SampledFrom([]string{"1", "2"}).Draw(t, "text")))
			}
			hasMore := rapid.Bool().Draw(t, "more")
			got, want := checkTools(relays[rapid.IntRange(0, 2).Draw(t, "relay")], hasMore, page...), checkTools(alone,
				hasMore,
				page...)
			if !slices.Equal(got, want) {
				t.Fatalf("%v: got %v, want %v", page, got, want)
			}
		}
	})
}

func TestWithheldDefinitionsAreBounded(t *testing.T) {
	store := new(sharedStore)
	c := openChecker(t, store, "", &Catalog{})
	for i := range maxWithheld + 10 {
		expect(t, checkTools(c, false, tool(t, fmt.Sprint(i), "")), New)
	}
	if memory, err := store.Load(); err != nil || len(memory.Withheld) != maxWithheld {
		t.Errorf("%d definitions are withheld (error %v), want maxWithheld", len(memory.Withheld), err)
	}
}
