package provenance

import (
	"bytes"
	"cmp"
	"crypto"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"mcpm/providers/disk"
	"mcpm/spec/remedy"
)

// SignaturesFileName is the file in a module's lock folder that keeps its signatures.
const SignaturesFileName = "signatures.json"

// What cosign calls a plain signature, in its older and its newer format. An
// attestation by the same key, such as the result of a scan, approves nothing.
const (
	simpleSignatureType = "cosign container image signature"
	signaturePredicate  = "https://sigstore.dev/cosign/sign/v1"
)

// maxPayload has room for any statement about one digest.
const maxPayload = 16 << 10

// Signature is one by a key that its verifier knows. That takes no log and no root.
type Signature struct {
	// PayloadType is that of a DSSE envelope; without it the payload itself is signed.
	PayloadType string `json:"payloadType,omitempty"`
	Payload     []byte `json:"payload"`
	Signature   []byte `json:"sig"`
}

type signatures struct {
	disk.Versioned
	Signatures []Signature `json:"signatures"`
}

var signaturesFormat = disk.Format[signatures]{
	Name: "signatures file", Version: 1, Remedy: `Restore it from git, or run "mcpm lock --upgrade"`,
}

// SignaturesIn returns those of a Sigstore bundle; none if it is no bundle.
func SignaturesIn(bundle []byte) (found []Signature) {
	var parsed struct {
		Envelope struct {
			Signature
			Signatures []Signature `json:"signatures"`
		} `json:"dsseEnvelope"`
	}
	if json.Unmarshal(bundle, &parsed) != nil {
		return nil
	}
	for _, one := range parsed.Envelope.Signatures {
		found = append(found, Signature{parsed.Envelope.PayloadType, parsed.Envelope.Payload, one.Signature})
	}
	return found
}

// PackSignatures returns the content of [SignaturesFileName] for those that speak of the digest, or nil if none does.
func PackSignatures(all []Signature, digest string) ([]byte, error) {
	const most = 64
	all = slices.DeleteFunc(slices.Clone(all), func(one Signature) bool { return !one.approves(digest) })
	if len(all) == 0 {
		return nil, nil
	}
	if len(all) > most {
		return nil, remedy.With(fmt.Errorf("it has more than %d signatures", most), "Ask its publisher to remove old ones")
	}
	slices.SortFunc(all, func(a, b Signature) int {
		return cmp.Or(bytes.Compare(a.Signature, b.Signature), bytes.Compare(a.Payload, b.Payload))
	})
	return signaturesFormat.Encode(signatures{signaturesFormat.Current(), all})
}

// SignedBy reports whether a [SignaturesFileName] holds a signature of the digest by one of the keys, which are in PEM.
func SignedBy(file []byte, digest string, keys []string) bool {
	kept, err := signaturesFormat.Decode(disk.Snapshot{Content: disk.Present(file)})
	return err == nil && slices.ContainsFunc(kept.Signatures, func(one Signature) bool {
		return one.approves(digest) && slices.ContainsFunc(keys, one.madeBy)
	})
}

func (s Signature) madeBy(key string) bool {
	public, err := cryptoutils.UnmarshalPEMToPublicKey([]byte(key))
	if err != nil {
		return false
	}
	verifier, err := signature.LoadVerifier(public, crypto.SHA256)
	message := s.Payload
	if s.PayloadType != "" {
		message = dsse.PAE(s.PayloadType, s.Payload)
	}
	return err == nil && verifier.VerifySignature(bytes.NewReader(s.Signature), bytes.NewReader(message)) == nil
}

func (s Signature) approves(digest string) bool {
	type subject struct{ Digest struct{ SHA256 string } }
	var said struct {
		Critical struct {
			Type  string
			Image struct {
				Digest string `json:"docker-manifest-digest"`
			}
		}
		PredicateType string
		Subject       []subject
	}
	if len(s.Payload) > maxPayload || json.Unmarshal(s.Payload, &said) != nil {
		return false
	}
	if s.PayloadType == "" {
		return said.Critical.Type == simpleSignatureType && said.Critical.Image.Digest == digest
	}
	return said.PredicateType == signaturePredicate &&
		slices.ContainsFunc(said.Subject, func(one subject) bool { return "sha256:"+one.Digest.SHA256 == digest })
}
