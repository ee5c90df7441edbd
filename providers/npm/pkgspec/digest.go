package pkgspec

import (
	"crypto/sha512"
	"encoding/base64"
	"strings"
)

// These prefixes name the algorithm of a digest.
const (
	SHA512Prefix = "sha512-"
	SHA1Prefix   = "sha1-"
)

// ParseSHA512 returns the hash in a digest such as "sha512-…".
func ParseSHA512(digest string) ([]byte, bool) {
	hash, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(digest, SHA512Prefix))
	return hash, err == nil && len(hash) == sha512.Size && FormatDigest(SHA512Prefix, hash) == digest
}

// FormatDigest returns a hash in npm's integrity format: the prefix, then the hash in base64.
func FormatDigest(prefix string, hash []byte) string {
	return prefix + base64.StdEncoding.EncodeToString(hash)
}
