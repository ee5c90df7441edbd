package pypi

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"mcpm/providers/provenance"
	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/testscripts/pypiindex"
	"mcpm/testscripts/sigstore"
)

func TestListings(t *testing.T) {
	for name, options := range map[string]pypiindex.Options{"JSON": {}, "HTML": {HTMLOnly: true}} {
		t.Run(name, func(t *testing.T) {
			fx := newFixture(t, options)
			fx.publish(edited(app("1.0", "changed", "gone", "old", "pulled"), func(r *pypiindex.Release) {
				r.Summary, r.Description = "Reads mail", "# App\n<!-- mcp-name: io.github.acme/app-->\n"
			}), library("changed", "1.0"), library("gone", "1.0"), library("old", "1.0"), library("pulled", "1.0"))
			l := fx.resolve(source.Request{})
			fx.publish(edited(edited(app("1.0"), forWindows), releasedYesterday))
			fx.index.Tamper("changed", "1.0")
			fx.index.Delete("gone", "1.0")
			fx.index.SetStatus("old", "archived", "Use <new>.")
			fx.index.Yank("pulled", "1.0", "broken")

			listings, err := fx.source().PackageStatuses(t.Context(), l.pin, l.files)
			fx.must(err)
			wantDigestError(t, listings[1].Mismatch, "changed-1.0")
			released := l.pin.Released
			if want := []source.PackageStatus{
				{Name: "app", Version: "1.0", Released: released, ServerName: "io.github.acme/app", Description: "Reads mail"},
				{Name: "changed", Version: "1.0", Released: released, Mismatch: listings[1].Mismatch},
				{Name: "gone", Version: "1.0", Gone: true},
				{
					Name: "old", Version: "1.0", Released: released, Withdrawn: "deprecated",
					Notice: "The project is archived. Use <new>.",
				},
				{Name: "pulled", Version: "1.0", Released: released, Withdrawn: "yanked", Notice: "broken"},
			}; !slices.Equal(listings, want) {
				t.Errorf("the listings are\n%+v, want\n%+v", listings, want)
			}
		})
	}
}

func TestListingsWithoutTheIndex(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0"))
	l := fx.resolve(source.Request{})
	fx.index.SetDown(true)
	if _, err := fx.source().PackageStatuses(t.Context(), l.pin, l.files); !errors.Is(err, source.ErrUnavailable) {
		t.Errorf("in an outage: got %v, want ErrUnavailable", err)
	}
	if listings, err := fx.offline().PackageStatuses(t.Context(), l.pin, l.files); err != nil ||
		!listings[0].Released.Equal(longAgo) {
		t.Errorf("offline: got %+v, %v; want the cached listing", listings, err)
	}
}

func TestBundles(t *testing.T) {
	fx := newFixture(t, pypiindex.Options{})
	fx.publish(app("1.0"))
	l := fx.resolve(source.Request{})
	if bundles, err := fx.source().SigstoreBundles(t.Context(), l.pin, l.files); len(bundles) > 0 || err != nil {
		t.Errorf("an unsigned release has %d bundles (%v)", len(bundles), err)
	}

	authority := sigstore.New()
	filename, hash := fx.index.Wheel("app", "1.0")
	builder := lock.Builder{
		Repository: "https://github.com/acme/app", RepositoryID: "1", OwnerID: "2",
		Workflow: ".github/workflows/release.yml",
	}
	signed, err := authority.Sign(sigstore.Statement{Name: filename, Algorithm: "sha256", Digest: hash, Builder: builder})
	fx.must(err)
	fx.must(fx.index.Attest("app", "1.0", signed))
	bundles, err := fx.source().SigstoreBundles(t.Context(), l.pin, l.files)
	fx.must(err)
	subjects, err := fx.offline().Subjects(l.pin, l.files)
	fx.must(err)
	verifier := provenance.New(provenance.Options{
		RootFile: fx.write(filepath.Join(fx.home, "root.json"), string(authority.TrustedRoot())), Offline: true,
	})
	if proved, err := verifier.Verify(t.Context(), bundles, subjects, provenance.Preference{}); err != nil ||
		proved.Provenance.Builder.Repository != builder.Repository {
		t.Errorf("the provenance is %+v (%v)", proved, err)
	}

	fx.index.SetDown(true)
	mirror := fx.startIndex(pypiindex.Options{NoProvenance: true})
	fx.must(mirror.Publish(app("1.0")))
	for _, address := range []string{fx.index.URL, mirror.URL} {
		fx.env = append(fx.env, "UV_DEFAULT_INDEX="+address)
		if _, err := fx.source().SigstoreBundles(t.Context(), l.pin, l.files); !errors.Is(err, source.ErrUnavailable) {
			t.Errorf("an index without provenance support: error = %v, want ErrUnavailable", err)
		}
	}
}

func TestRealAttestations(t *testing.T) {
	dir := filepath.Join("..", "..", "..", "shared", "data", "provenance")
	verifier := provenance.New(provenance.Options{RootFile: filepath.Join(dir, "trusted_root.json"), Offline: true})
	for _, sample := range []struct{ file, wrapper, subject, sha256, repository string }{
		{
			"pypi-pypi_attestations-0.0.19.provenance.json", "%s", "pypi_attestations-0.0.19.tar.gz",
			"9bb1add04b1b4e182be6b0b80931593f7a291eb49d69b4fd728a5d4cbcdc4bd3",
			"https://github.com/trailofbits/pypi-attestations",
		},
		{
			"pypi-gitlab_oidc_project-0.0.3.attestation.json",
			`{"version": 1, "attestation_bundles": [{"attestations": [%s]}]}`, "gitlab_oidc_project-0.0.3.tar.gz",
			"c1ca9b0d85df1606451098233018534497bf584362e10e4a8c21dfaea92c02a8",
			"https://gitlab.com/facutuesca/gitlab-oidc-project",
		},
	} {
		data, readErr := os.ReadFile(filepath.Join(dir, sample.file))
		if errors.Is(readErr, fs.ErrNotExist) {
			t.Skipf("this test needs the recorded attestations in %s", dir)
		}
		bundles, convertErr := convertProvenance(fmt.Appendf(nil, sample.wrapper, data))
		digest, hexErr := hex.DecodeString(sample.sha256)
		if err := errors.Join(readErr, convertErr, hexErr); err != nil {
			t.Fatal(err)
		}
		subjects := []source.Subject{{Names: []string{sample.subject}, Algorithm: "sha256", Digest: digest}}
		proved, err := verifier.Verify(t.Context(), bundles, subjects, provenance.Preference{})
		if err != nil || proved.Provenance.State != lock.Verified ||
			proved.Provenance.Builder.Repository != sample.repository {
			t.Errorf("%s proves %+v (%v)", sample.file, proved, err)
		}
		digest[0] ^= 1
		_, err = verifier.Verify(t.Context(), bundles, subjects, provenance.Preference{})
		if _, invalid := errors.AsType[*provenance.InvalidError](err); !invalid {
			t.Errorf("%s with one byte changed gives %v", sample.file, err)
		}
	}
}
