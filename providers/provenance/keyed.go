package provenance

import (
	"bytes"
	"cmp"
	"crypto"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/sigstore/sigstore/pkg/cryptoutils"
	"github.com/sigstore/sigstore/pkg/signature"

	"mcpm/providers/disk"
	"mcpm/providers/source"
	"mcpm/spec/remedy"
)

// SignaturesFileName is the file in a module's lock folder that keeps its signatures.
const SignaturesFileName = "signatures.json"

// maxPayload is large enough for any statement about one digest.
const maxPayload = 16 << 10

// Signature is a signature by a public key that the policy lists, so checking it needs no log and no trusted root.
type Signature struct {
	// PayloadType is set for a DSSE (Dead Simple Signing Envelope), whose signature covers the type and the payload. If
	// it is empty, the payload alone is signed.
	PayloadType string `json:"payloadType,omitempty"`
	Payload     []byte `json:"payload"`
	Signature   []byte `json:"sig"`
}

type signaturesFile struct {
	disk.Versioned
	Signatures []Signature `json:"signatures"`
}

var signaturesFormat = disk.Format[signaturesFile]{
	Name: "signatures file", Version: 1, Remedy: `Restore it from git, or run "mcpm lock --upgrade"`,
}

// SignaturesIn returns the signatures in a Sigstore bundle or a [source.SignatureLayer], or nil if the data is neither.
func SignaturesIn(data []byte) (found []Signature) {
	if layer, ok := parseLayer(data); ok {
		value, err := base64.StdEncoding.DecodeString(layer.Annotations[source.SignatureAnnotation])
		if err != nil || layer.LayerType != source.SimpleSigningLayer {
			return nil
		}
		return []Signature{{Payload: layer.Content, Signature: value}}
	}
	var parsed struct {
		Envelope struct {
			Signature
			Signatures []Signature `json:"signatures"`
		} `json:"dsseEnvelope"`
	}
	if json.Unmarshal(data, &parsed) != nil {
		return nil
	}
	for _, item := range parsed.Envelope.Signatures {
		found = append(found, Signature{parsed.Envelope.PayloadType, parsed.Envelope.Payload, item.Signature})
	}
	return found
}

// PackSignatures returns the content of [SignaturesFileName] for the signatures that approve the digest, or nil if
// none does.
func PackSignatures(signatures []Signature, digest string) ([]byte, error) {
	const maxSignatures = 64
	signatures = slices.DeleteFunc(slices.Clone(signatures), func(item Signature) bool { return !item.approves(digest) })
	if len(signatures) == 0 {
		return nil, nil
	}
	if len(signatures) > maxSignatures {
		return nil, remedy.With(fmt.Errorf("it has more than %d signatures", maxSignatures),
			"Ask its publisher to remove old ones")
	}
	slices.SortFunc(signatures, func(a, b Signature) int {
		return cmp.Or(bytes.Compare(a.Signature, b.Signature), bytes.Compare(a.Payload, b.Payload))
	})
	return signaturesFormat.Encode(signaturesFile{signaturesFormat.Current(), signatures})
}

// SignedBy reports whether file, the content of [SignaturesFileName], has a signature of the digest by one of the
// PEM keys.
func SignedBy(file []byte, digest string, keys []string) bool {
	stored, err := signaturesFormat.Decode(disk.Snapshot{Content: disk.Present(file)})
	return err == nil && slices.ContainsFunc(stored.Signatures, func(item Signature) bool {
		return item.approves(digest) && slices.ContainsFunc(keys, item.madeBy)
	})
}

// madeBy reports whether the signature is valid under a public key in PEM format.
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

// approves reports whether the payload is a plain cosign signature's payload for the digest. It does not verify the
// signature.
func (s Signature) approves(digest string) bool {
	type subject struct{ Digest struct{ SHA256 string } }
	var payload struct {
		PredicateType string
		Subject       []subject
	}
	if len(s.Payload) > maxPayload || json.Unmarshal(s.Payload, &payload) != nil {
		return false
	}
	if s.PayloadType == "" {
		return simpleSigningDigest(s.Payload) == digest
	}
	return payload.PredicateType == cosignSignature &&
		slices.ContainsFunc(payload.Subject, func(item subject) bool { return "sha256:"+item.Digest.SHA256 == digest })
}
