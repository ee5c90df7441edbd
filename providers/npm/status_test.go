package npm

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"mcpm/providers/npm/pkgspec"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/testscripts/npmregistry"
)

func (fx *fixture) listings(s *Source, l locked) []source.PackageStatus {
	fx.Helper()
	listings, err := s.PackageStatuses(fx.Context(), l.pin, l.files)
	fx.must(err)
	return listings
}

func wantUnavailable(t testing.TB, err error, part string) {
	t.Helper()
	wantError(t, err, part)
	if !errors.Is(err, source.ErrUnavailable) {
		t.Errorf("%v does not count as unavailable", err)
	}
}

func TestListings(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publish("server@1.0.0", `"bin":"index.js","mcpName":"test.example/server","description":"Serves",`+
		`"dependencies":{"changed":"1","old":"1","pulled":"1","removed":"1"}`)
	for _, id := range []string{"changed@1.0.0", "old@1.0.0", "pulled@1.0.0", "pulled@2.0.0", "removed@1.0.0"} {
		fx.publish(id, `"mcpName":"test.example/other"`)
	}
	l := fx.flatLock("server@1.0.0", "changed@1.0.0", "old@1.0.0", "pulled@1.0.0", "removed@1.0.0")
	mismatch := &source.DigestError{
		Package: "changed@1.0.0",
		Locked:  pkgspec.FormatDigest(pkgspec.SHA512Prefix, fx.registry.Digest("changed", "1.0.0")),
	}
	fx.publish("changed@1.0.0", "", "extra.js", "")
	mismatch.Got = pkgspec.FormatDigest(pkgspec.SHA512Prefix, fx.registry.Digest("changed", "1.0.0"))
	fx.registry.Deprecate("old", "1.0.0", "use new")
	fx.registry.Unpublish("pulled", "1.0.0")
	fx.registry.Unpublish("removed", "1.0.0")

	released := releaseTime.UTC().Truncate(time.Second)
	want := []source.PackageStatus{
		{Name: "changed", Version: "1.0.0", Released: released, Mismatch: mismatch},
		{Name: "old", Version: "1.0.0", Released: released, Withdrawn: "deprecated", Notice: "use new"},
		{Name: "pulled", Version: "1.0.0", Gone: true},
		{Name: "removed", Version: "1.0.0", Gone: true},
		{Name: "server", Version: "1.0.0", Released: released, ServerName: "test.example/server", Description: "Serves"},
	}
	if got := fx.listings(fx.source(), l); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestListingsCompareASHA1(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{SHA1Only: true})
	fx.publishServer("server@1.0.0", "")
	l := fx.resolve(npmPackage("server", ""))
	if got := fx.listings(fx.source(), l)[0].Mismatch; got != nil {
		t.Errorf("with the same bytes: mismatch = %v, want none", got)
	}
	fx.publish("server@1.0.0", `"bin":"other.js"`)
	if fx.listings(fx.source(), l)[0].Mismatch == nil {
		t.Error("other bytes went unnoticed")
	}
}

func TestListingsWithoutTheRegistry(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publishServer("server@1.0.0", "")
	s := fx.source()
	pin, files, err := s.Resolve(t.Context(), source.Request{Want: npmPackage("server", "")})
	fx.must(err)
	online := fx.listings(s, locked{pin, files})
	offline := fx.listings(New(Options{CacheDir: fx.cache, Environ: fx.environ(), Offline: true}), locked{pin, files})
	if requests := fx.registry.Requests(); !reflect.DeepEqual(offline, online) || len(requests) != 1 {
		t.Errorf("offline %+v, online %+v, after %v; want the same listings after one request", offline, online, requests)
	}

	withoutCache := New(Options{CacheDir: t.TempDir(), Environ: fx.environ(), Offline: true})
	_, err = withoutCache.PackageStatuses(t.Context(), pin, files)
	wantUnavailable(t, err, "--offline")
	fx.registry.SetDown(true)
	_, err = fx.source().PackageStatuses(t.Context(), pin, files)
	wantUnavailable(t, err, "503")
}

func TestBundles(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publishServer("@acme/signed@1.0.0", "")
	fx.publishServer("plain@1.0.0", "")
	const bundle = `{"signed":true}`
	fx.registry.Attest("@acme/signed", "1.0.0", []byte(bundle))
	signed, plain, s := fx.flatLock("@acme/signed@1.0.0"), fx.flatLock("plain@1.0.0"), fx.source()

	subjects, err := s.Subjects(signed.pin, signed.files)
	subject := source.Subject{
		Names: []string{"pkg:npm/%40acme/signed@1.0.0"}, Algorithm: "sha512",
		Digest: fx.registry.Digest("@acme/signed", "1.0.0"),
	}
	if err != nil || !reflect.DeepEqual(subjects, []source.Subject{subject}) {
		t.Errorf("Subjects = %v, %v; want %v", subjects, err, subject)
	}
	if got, err := s.SigstoreBundles(t.Context(), signed.pin, signed.files); err != nil || len(got) != 1 ||
		string(got[0]) != bundle {
		t.Errorf("signed: got %s, %v; want the attested bundle", got, err)
	}
	if got, err := s.SigstoreBundles(t.Context(), plain.pin, plain.files); err != nil || got != nil {
		t.Errorf("unsigned: got %s, %v; want no bundle", got, err)
	}

	fx.registry.SetMirror(true)
	_, err = s.SigstoreBundles(t.Context(), signed.pin, signed.files)
	wantUnavailable(t, err, "announced")
	_, err = fx.source().SigstoreBundles(t.Context(), signed.pin, signed.files)
	wantUnavailable(t, err, "serves no provenance")
}

func TestAnnouncedAddressStaysOnTheRegistry(t *testing.T) {
	const base, location = "https://mirror.test/npm/", "-/npm/v1/attestations/@acme%2fmail@1.0.0"
	for _, announced := range []string{
		base + location, "https://upstream.test/" + location + "?x", "//other.test/../../" + location,
	} {
		if got := rebaseOnRegistry(base, announced); got != base+location {
			t.Errorf("%s is rebased to the unexpected address %s", announced, got)
		}
	}
}

func TestUnrelatedLockFilesDoNotAffectTheTree(t *testing.T) {
	fx := newFixture(t, npmregistry.Options{})
	fx.publishServer("server@1.0.0", "")
	l, s := fx.flatLock("server@1.0.0"), fx.source()
	key := s.TreeKey(l.pin)
	l.files["provenance.json"] = []byte("{}")
	l.pin.Files, l.pin.Provenance.State, l.pin.RegistryEntry.Name = l.files.Digests(), "absent", "test.example/server"
	fx.wantInstalled(fx.mustInstall(l), "node_modules/server", "1.0.0")
	if s.TreeKey(l.pin) != key ||
		!slices.Equal(parseEarlierLocks([]lock.Files{l.files})[0].Keys(), []string{"node_modules/server"}) {
		t.Error("another file changed the tree")
	}
}
