package sigstore

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
)

// object is a JSON object. Its keys are written sorted and its bytes as base64,
// which is the canonical form that a log signs.
type object map[string]any

func encode(value object) []byte { return must(json.Marshal(value)) }

func certificatePEM(der []byte) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der})
}

func newKey() *ecdsa.PrivateKey { return must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func sign(key *ecdsa.PrivateKey, message []byte) []byte {
	return must(ecdsa.SignASN1(rand.Reader, key, hash(message)))
}

func hash(data []byte) []byte {
	sum := sha256.Sum256(data)
	return sum[:]
}

// must panics on an error. It is for calls that cannot fail on any input from a test.
func must[T any](value T, err error) T {
	if err != nil {
		panic("sigstore: " + err.Error())
	}
	return value
}
