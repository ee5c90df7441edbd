// Package govalidator takes the place of the module of that name, which
// compiles its regular expressions at every start of a program that links it.
//
// Rekor imports it for one function, to index a certificate by its addresses.
// No verification calls that, and a use of anything else would not compile.
package govalidator

import "net/mail"

// IsEmail reports whether text is a mail address, and nothing besides.
func IsEmail(text string) bool {
	parsed, err := mail.ParseAddress(text)
	return err == nil && parsed.Address == text
}
