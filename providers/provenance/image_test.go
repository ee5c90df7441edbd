package provenance

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"mcpm/providers/source"
	"mcpm/spec/lock"
	"mcpm/testscripts/sigstore"
)

func TestVerifyImage(t *testing.T) {
	public, private, stranger := sigstore.New(), sigstore.NewPrivate(), sigstore.New()
	verifier := New(Options{RootFile: writeFile(t, slices.Concat(public.TrustedRoot(), private.TrustedRoot()))})
	image := source.Subject{Algorithm: "sha256", Digest: subject("a").Digest, IsImage: true}
	type statement = sigstore.Statement
	type layer = source.SignatureLayer
	legacy := func(name string, edit func(*layer)) []byte {
		signature := layer{LayerType: source.SimpleSigningLayer}
		signature.Content, signature.Annotations = public.SignLegacy(statement{
			Name: name, Algorithm: "sha256", Digest: subject(name).Digest, Builder: acme, Commit: "c0ffee",
		})
		edit(&signature)
		return must(json.Marshal(signature))
	}
	without := func(annotation string) []byte {
		return legacy("a", func(l *layer) { delete(l.Annotations, annotation) })
	}
	other, enterprise := acme, acme
	other.Repository, other.RepositoryID = "https://github.com/acme/signing", "8"
	enterprise.Issuer += "/acme"
	by := func(builder lock.Builder) lock.Provenance {
		return lock.Provenance{State: lock.Verified, Builder: builder, Commit: "c0ffee"}
	}
	good, forOtherBytes := signed(public, "a"), signed(public, "b")
	earlier := signed(public, "a", func(s *statement) { s.Builder, s.At = other, time.Now().Add(-time.Hour) })
	twice := [][]byte{good, earlier}
	keyed := lock.Provenance{State: lock.Absent, Signer: lock.KeySigner}
	nameless := lock.Provenance{State: lock.Absent, Signer: lock.OtherSigner}

	for name, c := range map[string]struct {
		signatures [][]byte
		prefer     Preference
		want       lock.Provenance
		invalid    string
	}{
		"in the older format": {signatures: [][]byte{legacy("a", func(*layer) {})}, want: by(acme)},
		"by cosign 3": {
			signatures: [][]byte{signed(public, "a", func(s *statement) { s.PredicateType, s.Name = cosignSignature, "" })},
			want:       by(acme),
		},
		"with a timestamp and no log": {signatures: [][]byte{signed(private, "a")}, want: by(acme)},
		"by an enterprise's issuer": {
			signatures: [][]byte{signed(private, "a", func(s *statement) { s.Builder = enterprise })}, want: by(enterprise),
		},
		"among signatures that fail": {
			signatures: [][]byte{[]byte("{}"), forOtherBytes, signed(stranger, "a"), good}, want: by(acme),
		},
		"the first of two":  {signatures: twice, want: by(other)},
		"the locked of two": {signatures: twice, prefer: Preference{Builders: []lock.Builder{acme}}, want: by(acme)},
		"the expected of two": {
			signatures: twice, prefer: Preference{Repository: acme.Repository, Builders: []lock.Builder{other}},
			want: by(acme),
		},
		"by an unknown authority": {
			signatures: [][]byte{signed(sigstore.NewPrivate(), "a")},
			want:       lock.Provenance{State: lock.Unavailable, Signer: lock.UnknownAuthority},
		},
		"with a key":          {signatures: [][]byte{without(certificateAnnotation)}, want: keyed},
		"by Notation":         {signatures: [][]byte{[]byte(`{"layerType": "application/cose"}`)}, want: keyed},
		"left out of the log": {signatures: [][]byte{without(logEntryAnnotation)}, want: nameless},
		"by a person": {
			signatures: [][]byte{signed(public, "a", func(s *statement) { s.Builder = lock.Builder{} })}, want: nameless,
		},
		"only an SBOM": {
			signatures: [][]byte{signed(public, "a", func(s *statement) { s.PredicateType = "https://spdx.dev/Document" })},
			want:       lock.Provenance{State: lock.Absent},
		},
		"for other bytes":               {signatures: [][]byte{forOtherBytes}, invalid: "other bytes"},
		"older format, for other bytes": {signatures: [][]byte{legacy("b", func(*layer) {})}, invalid: "other bytes"},
		"older format, with another payload": {
			signatures: [][]byte{legacy("a", func(l *layer) { l.Content = append(l.Content, ' ') })}, invalid: "is invalid",
		},
		"older format, with another time": {
			signatures: [][]byte{legacy("a", func(l *layer) {
				entry := []byte(l.Annotations[logEntryAnnotation])
				l.Annotations[logEntryAnnotation] = string(bytes.Replace(entry, []byte(`Time":`), []byte(`Time":1`), 1))
			})},
			invalid: "is invalid",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			got, err := verifier.Verify(t.Context(), c.signatures, []source.Subject{image}, c.prefer)
			if c.invalid != "" {
				wantInvalid(t, err, c.invalid)
			} else if err != nil {
				t.Error(err)
			}
			if got.Provenance != c.want {
				t.Errorf("got %+v, want %+v", got.Provenance, c.want)
			}
			if c.want.State != lock.Verified {
				return
			}
			stored, err := provenanceOf(t, verifier, must(DecodeBundles(must(EncodeBundles(got.Bundles)))),
				[]source.Subject{image})
			if stored != c.want {
				t.Errorf("from the lock: got %+v, %v", stored, err)
			}
		})
	}
}
