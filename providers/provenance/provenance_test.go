package provenance

import (
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/testscripts/sigstore"
)

var acme = lock.Builder{
	Issuer: sigstore.GitHub, Repository: "https://github.com/acme/mail", RepositoryID: "7", OwnerID: "3",
	Workflow: ".github/workflows/release.yml",
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(t testing.TB, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.json")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func subject(name string) source.Subject {
	digest := sha256.Sum256([]byte(name))
	return source.Subject{Names: []string{"alias", name}, Algorithm: "sha256", Digest: digest[:]}
}

// signed returns acme's bundle for [subject] of name, after the edits to its statement.
func signed(authority *sigstore.Authority, name string, edits ...func(*sigstore.Statement)) []byte {
	statement := sigstore.Statement{
		Name: name, Algorithm: "sha256", Digest: subject(name).Digest, Builder: acme, Commit: "c0ffee",
	}
	for _, edit := range edits {
		edit(&statement)
	}
	return must(authority.Sign(statement))
}

func provenanceOf(t testing.TB, v *Verifier, bundles [][]byte, subjects []source.Subject) (lock.Provenance, error) {
	result, err := v.Verify(t.Context(), bundles, subjects, Preference{})
	return result.Provenance, err
}

func wantInvalid(t *testing.T, err error, reason string) {
	t.Helper()
	invalid, ok := errors.AsType[*InvalidError](err)
	if !ok || !strings.Contains(invalid.Reason, reason) || errors.Is(err, source.ErrUnavailable) {
		t.Errorf("got %v, want an invalid bundle with %q", err, reason)
	}
}

func TestVerify(t *testing.T) {
	authority := sigstore.New()
	verifier := New(Options{RootFile: writeFile(t, authority.TrustedRoot())})
	type statement = sigstore.Statement
	a, b := signed(authority, "a"), signed(authority, "b")
	withB := func(edit func(*statement)) [][]byte { return [][]byte{a, signed(authority, "b", edit)} }
	sbom := func(s *statement) { s.PredicateType = "https://spdx.dev/Document" }
	verified := lock.Provenance{State: lock.Verified, Builder: acme, Commit: "c0ffee"}
	absent := lock.Provenance{State: lock.Absent}

	for name, c := range map[string]struct {
		bundles [][]byte
		want    lock.Provenance
		invalid string
	}{
		"every file signed": {bundles: [][]byte{b, a}, want: verified},
		"beside an SBOM":    {bundles: [][]byte{signed(authority, "a", sbom), a, b}, want: verified},
		"from two commits": {
			bundles: withB(func(s *statement) { s.Commit = "decade" }),
			want:    lock.Provenance{State: lock.Verified, Builder: acme},
		},
		"no bundle":         {want: absent},
		"one file unsigned": {bundles: [][]byte{a}, want: absent},
		"only an SBOM":      {bundles: withB(sbom), want: absent},
		"by a person":       {bundles: withB(func(s *statement) { s.Builder = lock.Builder{} }), want: absent},
		"unknown issuer": {
			bundles: withB(func(s *statement) { s.Builder.Issuer = "https://ci.example.test" }), want: absent,
		},
		"another forge's CI": {bundles: withB(func(s *statement) { s.Builder.Issuer = sigstore.GitLab }), want: absent},
		"two repositories": {
			bundles: withB(func(s *statement) { s.Builder.Repository += "-fork" }), invalid: "two builders",
		},
		"two workflows": {
			bundles: withB(func(s *statement) { s.Builder.Workflow = "other.yml" }), invalid: "two builders",
		},
		"another name": {
			bundles: withB(func(s *statement) { s.Name = "c\x1b" }), invalid: `another package, "c\x1b"`,
		},
		"no name":           {bundles: withB(func(s *statement) { s.Name = "" }), invalid: "another package"},
		"the other's name":  {bundles: withB(func(s *statement) { s.Name = "a" }), invalid: "another package"},
		"other bytes":       {bundles: withB(func(s *statement) { s.Digest[0]++ }), invalid: "other bytes"},
		"another algorithm": {bundles: withB(func(s *statement) { s.Algorithm = "sha1" }), invalid: "other bytes"},
		"another authority": {bundles: [][]byte{a, signed(sigstore.New(), "b")}, invalid: "does not trust"},
		"not a bundle":      {bundles: [][]byte{a, b, []byte("{}")}, invalid: "not a Sigstore bundle"},
		"too many":          {bundles: slices.Repeat([][]byte{a}, maxBundles+1), invalid: "more than 512"},
		"too large":         {bundles: [][]byte{make([]byte, maxSize+1)}, invalid: "larger than 32 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := provenanceOf(t, verifier, c.bundles, []source.Subject{subject("a"), subject("b")})
			if c.invalid != "" {
				wantInvalid(t, err, c.invalid)
			} else if err != nil {
				t.Error(err)
			}
			if got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestWorkflowPath(t *testing.T) {
	const repository = "https://gitlab.com/acme/mail"
	for address, want := range map[string]string{
		repository + "//ci.yml@refs/tags/@acme/mail@1.0.0": "ci.yml",
		repository + "/ci.yml@x.yml@refs/heads/main":       "ci.yml@x.yml",
		repository + "/ci.yml@0123abc":                     "ci.yml",
		repository + "-shared//ci.yml@refs/heads/main":     repository + "-shared//ci.yml",
		"": "",
	} {
		if got := workflowPath(address, repository); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}
