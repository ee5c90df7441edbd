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
	// failure, if set, makes every load and save fail.
	failure error
}

func (s *memoryStore) Load() (State, error) { return s.approvals.Unexpired(time.Time{}), s.failure }

func (s *memoryStore) Update(change func(*State) bool) error {
	if approvals := s.approvals.Unexpired(time.Time{}); change(&approvals) && s.failure == nil {
		s.approvals = approvals
	}
	return s.failure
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
			filesPaused := Client{Store: store, Server: "files"}.Paused()
			mailPaused := Client{Store: store, Server: "mail"}.Paused()
			if filesPaused != files || mailPaused != mail {
				t.Errorf("paused: %t and %t, want %t and %t", filesPaused, mailPaused, files, mail)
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

func TestAnApprovalExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := Client{Store: new(memoryStore)}
		for wait, want := range map[time.Duration]bool{Lifetime - time.Second: true, Lifetime: false} {
			question := relay.Question{Digest: wait.String()}
			_, code := client.TakeApproval(question)
			must(t, Approve(client.Store, code))
			time.Sleep(wait)
			if ok, _ := client.TakeApproval(question); ok != want {
				t.Errorf("after %s: Approved() = %t, want %t", wait, ok, want)
			}
		}
	})
}

func TestAnApprovalIsForOneMessageOfOneServerOnce(t *testing.T) {
	type questionKey struct{ origin, server, digest string }
	either := rapid.SampledFrom([]string{"a", "b"})
	rapid.Check(t, func(t *rapid.T) {
		store, codes, approved := new(memoryStore), map[questionKey]string{}, map[questionKey]bool{}
		for range 40 {
			request := questionKey{either.Draw(t, "origin"), either.Draw(t, "server"), either.Draw(t, "digest")}
			if rapid.Bool().Draw(t, "approve") {
				must(t, Approve(store, codes[request]))
				approved[request] = codes[request] != ""
				continue
			}
			ok, code := Client{Store: store, Origin: request.origin, Server: request.server}.TakeApproval(relay.Question{
				Digest: request.digest,
			})
			if ok != approved[request] || len(code) != codeLength || codes[request] != "" && code != codes[request] {
				t.Fatalf("%v: got %t and %q, want %t and %q", request, ok, code, approved[request], codes[request])
			}
			codes[request] = code
			if ok {
				codes[request], approved[request] = "", false
			}
		}
	})
}

func TestABrokenStoreAllowsNothing(t *testing.T) {
	var reported error
	store := new(memoryStore)
	client := Client{Store: store, OnError: func(err error) { reported = err }}
	_, code := client.TakeApproval(relay.Question{})
	must(t, errors.Join(Approve(store, code), SetPause(store, "", time.Hour)))
	store.failure = errors.New("the disk is full")
	if ok, _ := client.TakeApproval(relay.Question{}); ok || client.Paused() || reported == nil {
		t.Errorf("with a broken store: approved = %t, paused = %t, reported error = %v; want false, false and an error",
			ok, client.Paused(), reported)
	}
}

func TestOnlyTheNewestQuestionsAreKept(t *testing.T) {
	store := new(memoryStore)
	for i := range maxQuestions + 5 {
		Client{Store: store}.TakeApproval(relay.Question{Digest: fmt.Sprint(i)})
	}
	if kept := store.approvals.Questions; len(kept) != maxQuestions || kept[0].Digest != "5" {
		t.Errorf("%d questions are kept, starting with digest %s; want maxQuestions, starting with 5", len(kept),
			kept[0].Digest)
	}
}
