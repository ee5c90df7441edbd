// Package marker creates the text that replaces a redacted value, and finds such markers in what a model writes.
//
// A marker's id includes a checksum, so any relay or hook can tell a real marker from an example without asking the
// relay that issued it.
package marker

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Rule is the id of the rule that stops a marker from being written in place of its value.
const Rule = "redaction-marker"

const (
	markerPrefix = "[redacted: "
	idPrefix     = "mcpm-"
	// An id has idDigits hex digits, of which the last checkDigits are the checksum.
	idDigits, checkDigits = 16, 6
)

// Issuer creates markers. One issuer always gives the same value the same marker. The marker differs from those of
// other issuers, and reveals nothing about the value.
type Issuer struct{ key []byte }

// NewIssuer returns an issuer with a new random key.
func NewIssuer() Issuer { return Issuer{[]byte(rand.Text())} }

// MarkerFor returns the marker for a value that a rule has matched.
func (i Issuer) MarkerFor(rule string, value []byte) string {
	hash := hmac.New(sha256.New, i.key)
	hash.Write(value)
	digits := hex.EncodeToString(hash.Sum(nil))[:idDigits-checkDigits]
	return markerPrefix + rule + " " + idPrefix + digits + checksum(digits) + "]"
}

func checksum(digits string) string {
	sum := sha256.Sum256([]byte(idPrefix + digits))
	return hex.EncodeToString(sum[:checkDigits/2])
}

// startsWithID reports whether a text starts with an id that has a valid checksum.
func startsWithID(text string) bool {
	if len(text) < idDigits {
		return false
	}
	digits := strings.ToLower(text[:idDigits])
	return strings.Trim(digits, "0123456789abcdef") == "" &&
		checksum(digits[:idDigits-checkDigits]) == digits[idDigits-checkDigits:]
}
