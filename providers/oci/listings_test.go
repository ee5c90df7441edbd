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
	w, _ := start(t, ociregistry.Options{})
	first := w.Push(repo, "1.0.0", server("first"))
	w.Push(repo, "latest", server("first"))
	release, files := w.resolve("1.0.0")
	latest, _ := w.resolve("")
	unchanged := source.Listing{
		Name: w.Host + "/" + repo, Version: "1.0.0", ServerName: "com.example/notes", Description: "Notes",
	}
	equal(t, w.listing(release, files), unchanged)

	second := w.Push(repo, "1.0.0", server("second"))
	w.Push(repo, "latest", server("second"))
	equal(t, w.listing(release, files).Mismatch, &source.DigestError{
		Package: unchanged.Name + ":1.0.0", Locked: first, Got: second,
	})
	equal(t, w.listing(latest, files).Mismatch, nil)

	w.Delete(repo, "1.0.0")
	equal(t, w.listing(release, files), unchanged)
	w.Delete(repo, first)
	equal(t, w.listing(release, files), source.Listing{Name: unchanged.Name, Version: "1.0.0", Gone: true})
}

func TestSubjects(t *testing.T) {
	t.Parallel()
	w, _ := start(t, ociregistry.Options{})
	digest := w.Push(repo, "latest", server("a"))
	subjects, err := w.source.Subjects(w.resolve(""))
	if err != nil || len(subjects) != 1 {
		t.Fatalf("got %v, %v", subjects, err)
	}
	equal(t, subjects[0].Names, []string{w.Host + "/" + repo})
	equal(t, fmt.Sprintf("%s:%x", subjects[0].Algorithm, subjects[0].Digest), digest)
}

func TestBundles(t *testing.T) {
	for name, options := range map[string]ociregistry.Options{"by the API": {}, "by the tag": {NoReferrers: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w, _ := start(t, options)
			checkBundles(t, w)
		})
	}
}

func checkBundles(t *testing.T, w *fixture) {
	digest := w.Push(repo, "signed", server("signed"))
	pin, files := w.resolve("signed")
	bundles := func() (texts []string, err error) {
		found, err := w.source.Bundles(t.Context(), pin, files)
		for _, bundle := range found {
			texts = append(texts, string(bundle))
		}
		slices.Sort(texts)
		return texts, err
	}

	w.AttachAs(repo, digest, "application/spdx+json", []byte("a bill of materials"))
	if found, err := bundles(); found != nil || err != nil {
		t.Errorf("unsigned: got %v, %v", found, err)
	}

	w.Push(repo, strings.Replace(digest, ":", "-", 1)+".sig", server("a legacy signature"))
	if found, err := bundles(); found != nil || err != nil {
		t.Errorf("with a legacy signature: got %v, %v", found, err)
	}

	w.Attach(repo, digest, []byte("one"))
	w.Attach(repo, digest, []byte("two"))
	found, err := bundles()
	equal(t, err, nil)
	equal(t, found, []string{"one", "two"})
}

func TestAnOutageProvesNothing(t *testing.T) {
	t.Parallel()
	w, registry := start(t, ociregistry.Options{})
	w.Push(repo, "1.0.0", server("a"))
	pin, files := w.resolve("1.0.0")
	check := func(target error) {
		_, err := w.source.Listings(t.Context(), pin, files)
		wantWrapped(t, err, target)
		_, err = w.source.Bundles(t.Context(), pin, files)
		wantWrapped(t, err, target)
		wantWrapped(t, w.tryResolve("1.0.0"), target)
	}

	registry.SetDown(true)
	check(source.ErrUnavailable)
	registry.Close()
	w.restart()
	check(source.ErrUnavailable)
	w.options.Offline = true
	w.restart()
	check(source.ErrOffline)
}
