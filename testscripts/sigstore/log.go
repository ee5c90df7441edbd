package sigstore

import (
	"crypto/ecdsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"time"
)

const logHost = "log.test"

// log is a transparency log that stores nothing. Each entry is the only leaf of its own tree.
type log struct {
	key       *ecdsa.PrivateKey
	publicKey []byte
}

func newLog() log {
	key := newKey()
	return log{key: key, publicKey: must(x509.MarshalPKIXPublicKey(&key.PublicKey))}
}

func (l log) id() []byte { return hash(l.publicKey) }

// describe returns the log's entry in a trusted root.
func (l log) describe(validFor object) object {
	return object{
		"baseUrl":       "https://" + logHost,
		"hashAlgorithm": "SHA2_256",
		"logId":         object{"keyId": l.id()},
		"publicKey":     object{"rawBytes": l.publicKey, "keyDetails": "PKIX_ECDSA_P256_SHA_256", "validFor": validFor},
	}
}

// timestamp returns a list of one signed certificate timestamp, as in RFC 6962, section 3.
func (l log) timestamp(draft, issuer *x509.Certificate, now time.Time) []byte {
	var (
		version, purpose = []byte{0}, []byte{0}
		precertificate   = []byte{0, 1}
		sha256WithECDSA  = []byte{4, 3}
		noExtensions     = withLength(2, nil)
		when             = binary.BigEndian.AppendUint64(nil, uint64(now.UnixMilli()))
	)
	signature := sign(l.key, slices.Concat(version, purpose, when, precertificate,
		hash(issuer.RawSubjectPublicKeyInfo), withLength(3, draft.RawTBSCertificate), noExtensions))
	signed := slices.Concat(version, l.id(), when, noExtensions, sha256WithECDSA, withLength(2, signature))
	return withLength(2, withLength(2, signed))
}

// withLength prefixes data with its length, as a big-endian number of width bytes.
func withLength(width int, data []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(data)))[4-width:], data...)
}

// entryBody returns Rekor's record of a signed envelope.
func entryBody(envelope, payload, signature, verifierPEM []byte) []byte {
	digest := func(data []byte) object {
		return object{"algorithm": "sha256", "value": hex.EncodeToString(hash(data))}
	}
	return encode(object{"apiVersion": "0.0.1", "kind": "dsse", "spec": object{
		"envelopeHash": digest(envelope),
		"payloadHash":  digest(payload),
		"signatures": []object{
			{"signature": signature, "verifier": verifierPEM},
		},
	}})
}

// entry returns what the log signs as its promise to include body.
func (l log) entry(body []byte, now time.Time) object {
	return object{"body": body, "integratedTime": now.Unix(), "logID": hex.EncodeToString(l.id()), "logIndex": 0}
}

// leafHash returns the hash of an entry, which is also the root hash of its tree.
func leafHash(body []byte) []byte {
	const leafPrefix = 0
	return hash(append([]byte{leafPrefix}, body...))
}

// include returns a bundle's log entry for body, with an inclusion promise and an inclusion proof.
func (l log) include(body []byte, now time.Time) object {
	rootHash := leafHash(body)
	return object{
		"logId":             object{"keyId": l.id()},
		"kindVersion":       object{"kind": "dsse", "version": "0.0.1"},
		"integratedTime":    now.Unix(),
		"canonicalizedBody": body,
		"inclusionPromise":  object{"signedEntryTimestamp": sign(l.key, encode(l.entry(body, now)))},
		"inclusionProof": object{
			"treeSize": 1, "rootHash": rootHash, "checkpoint": object{"envelope": l.checkpoint(rootHash)},
		},
	}
}

// checkpoint returns the log's signed note that its tree has one leaf and the given root hash.
func (l log) checkpoint(rootHash []byte) string {
	const keyHintSize = 4
	note := fmt.Sprintf("%s - 1\n1\n%s\n", logHost, base64.StdEncoding.EncodeToString(rootHash))
	signature := slices.Concat(l.id()[:keyHintSize], sign(l.key, []byte(note)))
	return fmt.Sprintf("%s\n— %s %s\n", note, logHost, base64.StdEncoding.EncodeToString(signature))
}
