package provenance

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	protocommon "github.com/sigstore/protobuf-specs/gen/pb-go/common/v1"
	protodsse "github.com/sigstore/protobuf-specs/gen/pb-go/dsse"
	protorekor "github.com/sigstore/protobuf-specs/gen/pb-go/rekor/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"google.golang.org/protobuf/encoding/protojson"

	"mcpm/providers/source"
)

// Before version 3, cosign kept the parts of a Sigstore bundle in these annotations of an image's layer.
const (
	certificateAnnotation = "dev.sigstore.cosign/certificate"
	logEntryAnnotation    = "dev.sigstore.cosign/bundle"
	timestampAnnotation   = "dev.sigstore.cosign/rfc3161timestamp"
)

// simpleSignatureType marks a signature in cosign's older "simple signing" format, as [cosignSignature] does in the
// newer format.
const simpleSignatureType = "cosign container image signature"

// parseLayer decodes the JSON in which package oci passes on one layer of a cosign signature's manifest. ok is false
// for any other data, such as a Sigstore bundle.
func parseLayer(data []byte) (layer source.SignatureLayer, ok bool) {
	err := json.Unmarshal(data, &layer)
	return layer, err == nil && layer.LayerType != ""
}

// simpleSigningDigest returns the digest of the image that a "simple signing" payload approves, or "". The payload
// also names a repository, which cosign's specification says to ignore.
func simpleSigningDigest(payload []byte) string {
	var parsed struct {
		Critical struct {
			Type  string
			Image struct {
				Digest string `json:"docker-manifest-digest"`
			}
		}
	}
	if json.Unmarshal(payload, &parsed) != nil || parsed.Critical.Type != simpleSignatureType {
		return ""
	}
	return parsed.Critical.Image.Digest
}

// bundleFromLayer assembles a bundle from a keyless signature in cosign's older format, so that one verifier checks
// both formats. It uses version 0.1 of the bundle format, the only one that needs no inclusion proof from the log.
func bundleFromLayer(layer source.SignatureLayer) (*bundle.Bundle, error) {
	certificate, _ := pem.Decode([]byte(layer.Annotations[certificateAnnotation]))
	if certificate == nil {
		return nil, errors.New("its certificate is not in PEM format")
	}
	entries, entriesErr := logEntriesIn(layer.Annotations[logEntryAnnotation])
	timestamps, timestampsErr := timestampsIn(layer.Annotations[timestampAnnotation])
	assembled := &protobundle.Bundle{
		MediaType: "application/vnd.dev.sigstore.bundle+json;version=0.1",
		VerificationMaterial: &protobundle.VerificationMaterial{
			Content: &protobundle.VerificationMaterial_X509CertificateChain{
				X509CertificateChain: &protocommon.X509CertificateChain{
					Certificates: []*protocommon.X509Certificate{{RawBytes: certificate.Bytes}},
				},
			},
			TlogEntries:               entries,
			TimestampVerificationData: &protobundle.TimestampVerificationData{Rfc3161Timestamps: timestamps},
		},
	}
	if err := errors.Join(entriesErr, timestampsErr, setContent(assembled, layer)); err != nil {
		return nil, err
	}
	return bundle.NewBundle(assembled)
}

// setContent puts the layer's signed content in the bundle: a DSSE envelope, or a payload's digest with its signature.
func setContent(assembled *protobundle.Bundle, layer source.SignatureLayer) error {
	if layer.LayerType == source.EnvelopeLayer {
		envelope := new(protodsse.Envelope)
		assembled.Content = &protobundle.Bundle_DsseEnvelope{DsseEnvelope: envelope}
		return protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal(layer.Content, envelope)
	}
	digest := sha256.Sum256(layer.Content)
	value, err := base64.StdEncoding.DecodeString(layer.Annotations[source.SignatureAnnotation])
	assembled.Content = &protobundle.Bundle_MessageSignature{MessageSignature: &protocommon.MessageSignature{
		MessageDigest: &protocommon.HashOutput{Algorithm: protocommon.HashAlgorithm_SHA2_256, Digest: digest[:]},
		Signature:     value,
	}}
	return err
}

// logEntriesIn converts the transparency log entry in cosign's annotation to a bundle's form. An empty annotation has
// no entry.
func logEntriesIn(annotation string) ([]*protorekor.TransparencyLogEntry, error) {
	if annotation == "" {
		return nil, nil
	}
	var logEntry struct {
		SignedEntryTimestamp []byte
		Payload              struct {
			Body                     []byte
			IntegratedTime, LogIndex int64
			LogID                    string
		}
	}
	if err := json.Unmarshal([]byte(annotation), &logEntry); err != nil {
		return nil, err
	}
	var body struct{ Kind, APIVersion string }
	logID, err := hex.DecodeString(logEntry.Payload.LogID)
	if err := errors.Join(err, json.Unmarshal(logEntry.Payload.Body, &body)); err != nil {
		return nil, err
	}
	// This kind of entry is refused. Old versions of cosign logged it without the attestation's signature, so the
	// verifier cannot match the two.
	if body.Kind == "intoto" && body.APIVersion == "0.0.1" {
		return nil, fmt.Errorf("its log entry is of the kind %s %s", body.Kind, body.APIVersion)
	}
	return []*protorekor.TransparencyLogEntry{{
		LogIndex:          logEntry.Payload.LogIndex,
		LogId:             &protocommon.LogId{KeyId: logID},
		KindVersion:       &protorekor.KindVersion{Kind: body.Kind, Version: body.APIVersion},
		IntegratedTime:    logEntry.Payload.IntegratedTime,
		InclusionPromise:  &protorekor.InclusionPromise{SignedEntryTimestamp: logEntry.SignedEntryTimestamp},
		CanonicalizedBody: logEntry.Payload.Body,
	}}, nil
}

func timestampsIn(annotation string) ([]*protocommon.RFC3161SignedTimestamp, error) {
	if annotation == "" {
		return nil, nil
	}
	var parsed struct{ SignedRFC3161Timestamp []byte }
	err := json.Unmarshal([]byte(annotation), &parsed)
	return []*protocommon.RFC3161SignedTimestamp{{SignedTimestamp: parsed.SignedRFC3161Timestamp}}, err
}
