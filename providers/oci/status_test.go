package oci_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/source"
	"mcpm/testscripts/ociregistry"
)

func TestListings(t *testing.T) {
	t.Parallel()
	fx, _ := startRegistry(t, ociregistry.Options{})
	first := fx.Push(repo, "1.0.0", serverImage("first"))
	fx.Push(repo, "latest", serverImage("first"))
	release, files := fx.resolve("1.0.0")
	latest, _ := fx.resolve("")
	unchanged := source.PackageStatus{
		Name: fx.Host + "/" + repo, Version: "1.0.0", ServerName: "com.example/notes", Description: "Notes",
	}
	equal(t, fx.listing(release, files), unchanged)

	second := fx.Push(repo, "1.0.0", serverImage("second"))
	fx.Push(repo, "latest", serverImage("second"))
	equal(t, fx.listing(release, files).Mismatch, &source.DigestError{
		Package: unchanged.Name + ":1.0.0", Locked: first, Got: second,
	})
	equal(t, fx.listing(latest, files).Mismatch, nil)

	fx.Delete(repo, "1.0.0")
	equal(t, fx.listing(release, files), unchanged)
	fx.Delete(repo, first)
	equal(t, fx.listing(release, files), source.PackageStatus{Name: unchanged.Name, Version: "1.0.0", Gone: true})
}

func TestSubjects(t *testing.T) {
	t.Parallel()
	fx, _ := startRegistry(t, ociregistry.Options{})
	digest := fx.Push(repo, "latest", serverImage("a"))
	subjects, err := fx.source.Subjects(fx.resolve(""))
	if err != nil || len(subjects) != 1 {
		t.Fatalf("Subjects = %v, %v; want one subject", subjects, err)
	}
	equal(t, subjects[0].IsImage, true)
	equal(t, fmt.Sprintf("%s:%x", subjects[0].Algorithm, subjects[0].Digest), digest)
}

func TestBundles(t *testing.T) {
	for name, options := range map[string]ociregistry.Options{"by the API": {}, "by the tag": {NoReferrers: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fx, _ := startRegistry(t, options)
			checkBundles(t, fx)
		})
	}
}

func checkBundles(t *testing.T, fx *fixture) {
	digest := fx.Push(repo, "signed", serverImage("signed"))
	pin, files := fx.resolve("signed")
	bundles := func() (texts []string, err error) {
		found, err := fx.source.SigstoreBundles(t.Context(), pin, files)
		for _, bundle := range found {
			texts = append(texts, string(bundle))
		}
		slices.Sort(texts)
		return texts, err
	}

	fx.AttachAs(repo, digest, "application/spdx+json", []byte("a bill of materials"))
	if found, err := bundles(); found != nil || err != nil {
		t.Errorf("unsigned: got %v, %v; want no bundle", found, err)
	}

	fx.Push(repo, strings.Replace(digest, ":", "-", 1)+".sig", serverImage("not a signature"))
	if found, err := bundles(); found != nil || err != nil {
		t.Errorf("with an image under the tag for signatures: got %v, %v; want no bundle", found, err)
	}

	fx.Attach(repo, digest, []byte("one"))
	fx.Attach(repo, digest, []byte("two"))
	found, err := bundles()
	equal(t, err, nil)
	equal(t, found, []string{"one", "two"})

	fx.AttachAs(repo, digest, "application/cose", []byte("by Notation"))
	fx.AttachLegacy(repo, digest, []byte("old"), map[string]string{"a": "b"})
	found, err = bundles()
	equal(t, err, nil)
	equal(t, found, []string{
		"one", "two", `{"layerType":"application/cose"}`,
		`{"layerType":"` + source.SimpleSigningLayer + `","content":"b2xk","annotations":{"a":"b"}}`,
	})
}

func TestOutageIsReportedAsUnavailable(t *testing.T) {
	t.Parallel()
	fx, registry := startRegistry(t, ociregistry.Options{})
	fx.Push(repo, "1.0.0", serverImage("a"))
	pin, files := fx.resolve("1.0.0")
	check := func(target error) {
		_, err := fx.source.PackageStatuses(t.Context(), pin, files)
		wantWrapped(t, err, target)
		_, err = fx.source.SigstoreBundles(t.Context(), pin, files)
		wantWrapped(t, err, target)
		wantWrapped(t, fx.tryResolve("1.0.0"), target)
	}

	registry.SetDown(true)
	check(source.ErrUnavailable)
	registry.Close()
	fx.restart()
	check(source.ErrUnavailable)
	fx.options.Offline = true
	fx.restart()
	check(source.ErrOffline)
}
