package provenance

import (
	"encoding/hex"
	"slices"
	"strings"
	"time"

	intoto "github.com/in-toto/attestation/go/v1"

	"mcpm/providers/source"
	"mcpm/spec/lock"
)

// cosignSignature is the predicate type of a plain cosign signature.
const cosignSignature = "https://sigstore.dev/cosign/sign/v1"

// builderPredicates are the kinds of statement whose signer built or released the subject.
var builderPredicates = []string{
	"https://slsa.dev/provenance/v1",
	"https://slsa.dev/provenance/v0.2",
	"https://docs.pypi.org/attestations/publish/v1",
	cosignSignature,
}

// attestation is a statement whose signature has been verified.
type attestation struct {
	statement *intoto.Statement
	// builder is zero if the signer is not a known CI system.
	builder lock.Builder
	commit  string
	// signedAt is when a transparency log or a timestamp authority saw the signature.
	signedAt time.Time
}

// simpleSigningStatement returns the statement that cosign 3 would sign in place of a "simple signing" payload.
func simpleSigningStatement(payload []byte) *intoto.Statement {
	algorithm, digest, _ := strings.Cut(simpleSigningDigest(payload), ":")
	return &intoto.Statement{
		PredicateType: cosignSignature,
		Subject:       []*intoto.ResourceDescriptor{{Digest: map[string]string{algorithm: digest}}},
	}
}

// namesBuilder reports whether a known CI system signed the statement, and the statement says that it built or released
// the subject.
func (a attestation) namesBuilder() bool {
	return a.builder != lock.Builder{} && slices.Contains(builderPredicates, a.statement.GetPredicateType())
}

// namesFor returns the names that the statement gives to the files with subject's digest.
func (a attestation) namesFor(subject source.Subject) []string {
	var names []string
	digest := hex.EncodeToString(subject.Digest)
	for _, stated := range a.statement.GetSubject() {
		if digest != "" && stated.GetDigest()[subject.Algorithm] == digest {
			names = append(names, stated.GetName())
		}
	}
	return names
}

// covers reports whether the statement is about the subject: by digest and name, or for an image by digest alone.
func (a attestation) covers(subject source.Subject) bool {
	return slices.ContainsFunc(a.namesFor(subject), func(name string) bool {
		return subject.IsImage || slices.Contains(subject.Names, name)
	})
}

// mismatchError returns the error for a statement that covers none of the subjects.
func (a attestation) mismatchError(subjects []source.Subject) error {
	for _, subject := range subjects {
		if names := a.namesFor(subject); len(names) > 0 {
			return invalidf("the provenance from %s is for another package, %.200q", describeBuilder(a.builder), names[0])
		}
	}
	return invalidf("the provenance from %s is for other bytes than the locked ones", describeBuilder(a.builder))
}
