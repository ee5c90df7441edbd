package provenance

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/testscripts/sigstore"
)

// wantState verifies a bundle for the subject "a", and checks the resulting state.
func wantState(t *testing.T, verifier *Verifier, bundle []byte, want lock.ProvenanceState) {
	t.Helper()
	got, err := provenanceOf(t, verifier, [][]byte{bundle}, []source.Subject{subject("a")})
	if _, invalid := errors.AsType[*InvalidError](err); invalid {
		got.State = lock.Invalid
	} else if errors.Is(err, source.ErrUnavailable) {
		got.State = lock.Unavailable
	}
	if got.State != want {
		t.Errorf("got %q (%v), want %s", got.State, err, want)
	}
}

func (p *publisher) newVerifier() *Verifier { return New(p.options) }

func (p *publisher) newOfflineVerifier() *Verifier {
	options := p.options
	options.Offline = true
	return New(options)
}

func (p *publisher) ageCache(t *testing.T) {
	err := os.Chtimes(tufRepository(p.options).cachedRootPath(), time.Time{}, time.Now().AddDate(-1, 0, 0))
	if err != nil {
		t.Fatal(err)
	}
}

// cachedRoot returns a repository whose root is in the cache, and a bundle that the root verifies.
func cachedRoot(t *testing.T) (*publisher, *sigstore.Authority, []byte) {
	p, authority := newPublisher(t), sigstore.New()
	p.publish(authority.TrustedRoot(), nextWeek())
	bundle := signed(authority, "a")
	wantState(t, p.newVerifier(), bundle, lock.Verified)
	p.requests.Store(0)
	return p, authority, bundle
}

func TestRootIsFetchedOnlyWhenNeeded(t *testing.T) {
	p, _, bundle := cachedRoot(t)
	wantState(t, p.newVerifier(), bundle, lock.Verified)
	p.ageCache(t)
	wantState(t, p.newOfflineVerifier(), bundle, lock.Verified)
	got, err := provenanceOf(t, p.newVerifier(), nil, []source.Subject{subject("a")})
	if err != nil || got.State != lock.Absent {
		t.Errorf("without a bundle: got %+v, %v; want absent", got, err)
	}
	if n := p.requests.Load(); n != 0 {
		t.Errorf("the repository got %d requests, want none", n)
	}
}

func TestUnknownAuthorityRefreshesTheRoot(t *testing.T) {
	p, _, _ := cachedRoot(t)
	next := sigstore.New()
	bundle := signed(next, "a")
	wantState(t, p.newVerifier(), bundle, lock.Invalid)

	p.rotateKey()
	p.publish(next.TrustedRoot(), nextWeek())
	wantState(t, p.newOfflineVerifier(), bundle, lock.Unavailable)
	p.requests.Store(0)
	var group sync.WaitGroup
	verifier := p.newVerifier()
	for range 8 {
		group.Go(func() { wantState(t, verifier, bundle, lock.Verified) })
	}
	group.Wait()
	if n := p.requests.Load(); n >= 8 {
		t.Errorf("one run made %d requests, want fewer than one for each bundle", n)
	}
	wantState(t, p.newOfflineVerifier(), bundle, lock.Verified)
}

func TestOldRootIsReplaced(t *testing.T) {
	p, _, bundle := cachedRoot(t)
	p.publish(sigstore.New().TrustedRoot(), nextWeek())
	p.ageCache(t)
	wantState(t, p.newVerifier(), bundle, lock.Invalid)
}

func TestFailingRepository(t *testing.T) {
	for name, fail := range map[string]func(p *publisher, next []byte){
		"down":     func(p *publisher, _ []byte) { p.down.Store(true) },
		"expired":  func(p *publisher, next []byte) { p.publish(next, time.Now().Add(-time.Hour)) },
		"replaced": func(p *publisher, next []byte) { p.files.Store(p.publish([]byte("{}"), nextWeek()), next) },
		"forged": func(p *publisher, next []byte) {
			forger := &publisher{}
			forger.rotateKey()
			p.signer = forger.signer
			p.publish(next, nextWeek())
		},
	} {
		t.Run(name, func(t *testing.T) {
			p, authority, bundle := cachedRoot(t)
			next := sigstore.New()
			fail(p, next.TrustedRoot())
			p.ageCache(t)
			wantState(t, p.newVerifier(), bundle, lock.Verified)
			wantState(t, p.newOfflineVerifier(), bundle, lock.Verified)
			wantState(t, p.newVerifier(), signed(next, "a"), lock.Unavailable)

			tampered := must(parseAll([][]byte{signed(authority, "a")}))[0]
			tampered.GetDsseEnvelope().Payload[0]++
			wantState(t, p.newVerifier(), must(tampered.MarshalJSON()), lock.Invalid)

			p.options.CacheDir = t.TempDir()
			wantState(t, p.newVerifier(), bundle, lock.Unavailable)
		})
	}
}

func TestNoRoot(t *testing.T) {
	bundle := signed(sigstore.New(), "a")
	for _, verifier := range []*Verifier{
		newPublisher(t).newOfflineVerifier(),
		New(Options{RootFile: filepath.Join(t.TempDir(), "missing.json")}),
		New(Options{RootFile: writeFile(t, []byte("{}"))}),
	} {
		wantState(t, verifier, bundle, lock.Unavailable)
	}
}
