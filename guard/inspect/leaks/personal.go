package leaks

import (
	"bytes"

	"mcpm/spec/lazy"
)

// personalPattern has one group for each kind of personal data in personalKinds.
var personalPattern = lazy.Regexp(`([\w.+-]{1,64}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,})` +
	`|\b([A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){3,7}(?: ?[A-Z0-9]{1,3})?)\b` +
	`|\b([3-6]\d{3}(?:[ -]?\d){11,12})\b` +
	`|\b([0-8]\d\d-\d\d-\d{4})\b` +
	`|\B(\+[1-9](?:[ -]?\d){8,14})\b`)

// personalKinds describes the groups of [personalPattern], in the same order.
var personalKinds = [...]struct {
	description string
	valid       func([]byte) bool
}{
	{"a mail address", func(text []byte) bool { return !bytes.HasPrefix(text, []byte("git@")) }},
	{"a bank account", validIBAN},
	{"a card number", validLuhn},
	{"a social security number", func(text []byte) bool { return !bytes.HasPrefix(text, []byte("000")) }},
	{"a telephone number", func([]byte) bool { return true }},
}

// Personal calls found for each piece of personal data.
func Personal(text []byte, found func(Leak)) {
	lineStart := 0
	for line := range bytes.Lines(text) {
		if bytes.ContainsAny(line, "@0123456789") {
			for _, groups := range personalPattern().FindAllSubmatchIndex(line, -1) {
				for i, kind := range personalKinds {
					if start, end := groups[2*i+2], groups[2*i+3]; start >= 0 && kind.valid(line[start:end]) {
						found(Leak{lineStart + start, lineStart + end, kind.description, true})
					}
				}
			}
		}
		lineStart += len(line)
	}
}

// validLuhn checks a card number's check digit. It skips spaces and dashes.
func validLuhn(number []byte) bool {
	sum, double := 0, false
	for i := len(number) - 1; i >= 0; i-- {
		if digit := int(number[i] - '0'); isDigit(number[i]) {
			if double {
				digit = digit*2%10 + digit/5
			}
			sum, double = sum+digit, !double
		}
	}
	return sum%10 == 0
}

// validIBAN checks a bank account's ISO 7064 checksum, which is computed with the first four characters moved to the
// end.
func validIBAN(account []byte) bool {
	remainder := 0
	for i := range account {
		switch b := account[(i+4)%len(account)]; {
		case isDigit(b):
			remainder = (remainder*10 + int(b-'0')) % 97
		case b != ' ':
			remainder = (remainder*100 + int(b-'A') + 10) % 97
		}
	}
	return remainder == 1
}
