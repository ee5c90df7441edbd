package pypiindex

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Attest serves a Sigstore bundle of format 0.3 as the PEP 740 provenance of
// the wheel that [Index.Wheel] names.
func (x *Index) Attest(name, version string, bundle []byte) error {
	var signed struct {
		VerificationMaterial struct {
			Certificate struct{ RawBytes string }
			TlogEntries []json.RawMessage
		}
		DSSEEnvelope struct {
			Payload    string
			Signatures []struct{ Sig string }
		}
	}
	if err := json.Unmarshal(bundle, &signed); err != nil {
		return fmt.Errorf("reading the bundle: %w", err)
	}
	material, envelope := signed.VerificationMaterial, signed.DSSEEnvelope
	if material.Certificate.RawBytes == "" || len(envelope.Signatures) != 1 {
		return errors.New("the bundle needs one certificate and one signature over a statement")
	}
	attestation := object{
		"version": 1,
		"verification_material": object{
			"certificate": material.Certificate.RawBytes, "transparency_entries": material.TlogEntries,
		},
		"envelope": object{"statement": envelope.Payload, "signature": envelope.Signatures[0].Sig},
	}
	provenance, err := json.Marshal(object{
		"version":             1,
		"attestation_bundles": []object{{"publisher": object{"kind": "GitHub"}, "attestations": []object{attestation}}},
	})
	x.withVersion(name, version, func(_ *project, files []*file) { files[0].provenance = provenance })
	return err
}
