// Package marker makes the text that stands for a redacted value, and finds it again in what a model writes.
//
// A marker's id has a checksum, so that any relay or hook can tell one that was issued from an example without
// asking its issuer.
package marker

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Rule is the id of the rule that keeps markers out of what is written.
const Rule = "redaction-marker"

const (
	opening  = "[redacted: "
	idPrefix = "mcpm-"
	// An id has this many hex digits, of which the last are the checksum.
	idDigits, checkDigits = 16, 6
)

// An Issuer gives a value the same marker each time. No other issuer's is the same, and it tells nothing about the
// value.
type Issuer struct{ key []byte }

// NewIssuer returns an issuer with a key of its own.
func NewIssuer() Issuer { return Issuer{[]byte(rand.Text())} }

// For returns the marker of a value that a rule has found.
func (i Issuer) For(rule string, value []byte) string {
	hash := hmac.New(sha256.New, i.key)
	hash.Write(value)
	digits := hex.EncodeToString(hash.Sum(nil))[:idDigits-checkDigits]
	return opening + rule + " " + idPrefix + digits + checksum(digits) + "]"
}

func checksum(digits string) string {
	sum := sha256.Sum256([]byte(idPrefix + digits))
	return hex.EncodeToString(sum[:checkDigits/2])
}

// startsWithID reports whether a text begins with the digits of an id that was issued.
func startsWithID(text string) bool {
	if len(text) < idDigits {
		return false
	}
	digits := strings.ToLower(text[:idDigits])
	return strings.Trim(digits, "0123456789abcdef") == "" &&
		checksum(digits[:idDigits-checkDigits]) == digits[idDigits-checkDigits:]
}
