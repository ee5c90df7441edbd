package approval

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"mcpm/guard/relay"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The flag exists, and the command line can still change it.
	os.Exit(m.Run())
}

type memoryStore struct {
	approvals State
	// full makes every save fail.
	full error
}

func (a *memoryStore) Load() (State, error) { return a.approvals.Unexpired(time.Time{}), a.full }

func (a *memoryStore) Update(change func(*State) bool) error {
	if approvals := a.approvals.Unexpired(time.Time{}); change(&approvals) && a.full == nil {
		a.approvals = approvals
	}
	return a.full
}

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAPauseCoversItsServerUntilItEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := new(memoryStore)
		expect := func(files, mail bool) {
			t.Helper()
			a, b := (Client{Store: store, Server: "files"}).Paused(), (Client{
				Store: store, Server: "mail",
			}).Paused()
			if a != files || b != mail {
				t.Errorf("paused: %t and %t, want %t and %t", a, b, files, mail)
			}
		}
		must(t, SetPause(store, "files", time.Minute))
		expect(true, false)
		time.Sleep(time.Minute)
		expect(false, false)
		must(t, SetPause(store, "", time.Hour))
		expect(true, true)
		must(t, SetPause(store, "mail", 2*time.Hour))
		must(t, SetPause(store, "", 0))
		expect(false, false)
	})
}

func TestAnApprovalRunsOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		line := Client{Store: new(memoryStore)}
		for wait, want := range map[time.Duration]bool{Lifetime - time.Second: true, Lifetime: false} {
			question := relay.Question{Digest: wait.String()}
			_, code := line.Approved(question)
			must(t, Approve(line.Store, code))
			time.Sleep(wait)
			if ok, _ := line.Approved(question); ok != want {
				t.Errorf("after %s: approved is %t", wait, ok)
			}
		}
	})
}

func TestAnApprovalIsForOneMessageOfOneServerOnce(t *testing.T) {
	type asking struct{ origin, server, digest string }
	either := rapid.SampledFrom([]string{"a", "b"})
	rapid.Check(t, func(t *rapid.T) {
		store, codes, approved := new(memoryStore), map[asking]string{}, map[asking]bool{}
		for range 40 {
			a := asking{either.Draw(t, "origin"), either.Draw(t, "server"), either.Draw(t, "digest")}
			if rapid.Bool().Draw(t, "approve") {
				must(t, Approve(store, codes[a]))
				approved[a] = codes[a] != ""
				continue
			}
			ok, code := Client{Store: store, Origin: a.origin, Server: a.server}.Approved(relay.Question{
				Digest: a.digest,
			})
			if ok != approved[a] || len(code) != codeLength || codes[a] != "" && code != codes[a] {
				t.Fatalf("%v: got %t and %q, want %t and %q", a, ok, code, approved[a], codes[a])
			}
			codes[a] = code
			if ok {
				codes[a], approved[a] = "", false
			}
		}
	})
}

func TestABrokenDeskAllowsNothing(t *testing.T) {
	var reported error
	store := new(memoryStore)
	line := Client{Store: store, Failed: func(err error) { reported = err }}
	_, code := line.Approved(relay.Question{})
	must(t, errors.Join(Approve(store, code), SetPause(store, "", time.Hour)))
	store.full = errors.New("the disk is full")
	if ok, _ := line.Approved(relay.Question{}); ok || line.Paused() || reported == nil {
		t.Errorf("approved %t, paused %t, reported %v", ok, line.Paused(), reported)
	}
}

func TestOnlyTheNewestQuestionsAreKept(t *testing.T) {
	store := new(memoryStore)
	for i := range maxQuestions + 5 {
		Client{Store: store}.Approved(relay.Question{Digest: fmt.Sprint(i)})
	}
	if kept := store.approvals.Questions; len(kept) != maxQuestions || kept[0].Digest != "5" {
		t.Errorf("%d are kept, from %s on", len(kept), kept[0].Digest)
	}
}
