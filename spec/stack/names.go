package stack

import (
	"fmt"
	"strings"
	"unicode"
)

// MaxNameLength is the length of the longest name that a block can have.
const MaxNameLength = 64

const (
	lowercase = "abcdefghijklmnopqrstuvwxyz"
	uppercase = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits    = "0123456789"
)

// CheckName returns an error if name is not valid for a stack or a server. Such a name must work as a key in every
// client's file, and as a folder on every platform.
func CheckName(name string) error {
	switch {
	case name == "servers":
		return fmt.Errorf("%q has a meaning of its own in some clients' files; choose another name", name)
	case IsDeviceName(name):
		return fmt.Errorf("%q cannot be the name of a folder on Windows; choose another name", name)
	}
	return checkSpelling(name, "-", "my-server")
}

const maxEntryNameLength = 256

// CheckEntryName returns an error if name cannot be a server's key in the clients' files.
func CheckEntryName(name string) error {
	if name == "" || len(name) > maxEntryNameLength ||
		strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return fmt.Errorf("an entry's name is 1 to %d bytes of printable text", maxEntryNameLength)
	}
	return nil
}

// CheckReferenceName returns an error if name is not valid for a secret or a variable.
func CheckReferenceName(name string) error { return checkSpelling(name, "_-", "github_token") }

// checkSpelling checks that name starts with a lowercase letter and has only lowercase letters, digits and the
// given punctuation. The error suggests a corrected name or, failing that, example.
func checkSpelling(name, punctuation, example string) error {
	if len(name) > MaxNameLength {
		return fmt.Errorf("a name has at most %d characters and this one has %d; shorten it", MaxNameLength, len(name))
	}
	if hasValidCharacters(name, lowercase, lowercase+digits+punctuation) {
		return nil
	}
	isInvalid := func(r rune) bool { return !strings.ContainsRune(lowercase+digits, r) }
	repaired := strings.Join(strings.FieldsFunc(strings.ToLower(name), isInvalid), punctuation[:1])
	if strings.IndexAny(repaired, lowercase) == 0 {
		example = repaired
	}
	return fmt.Errorf("%q is not a valid name; start with a lowercase letter and go on with lowercase letters, digits "+
		"and %s, as in %q", name, strings.Join(strings.Split(punctuation, ""), " or "), example)
}

// IsDeviceName reports whether Windows treats a file of this name as a device. Those are CON, PRN, AUX and NUL, and COM
// and LPT with one digit, whatever their extension.
func IsDeviceName(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	switch strings.TrimRight(stem, digits) {
	case "con", "prn", "aux", "nul":
		return len(stem) == 3
	case "com", "lpt":
		return len(stem) == 4
	}
	return false
}

// IsEnvName reports whether name is a valid name for an environment variable.
func IsEnvName(name string) bool {
	return hasValidCharacters(name, uppercase+lowercase+"_", uppercase+lowercase+digits+"_")
}

// hasValidCharacters reports whether name starts with a character in initials and has only characters in allowed.
func hasValidCharacters(name, initials, allowed string) bool {
	return strings.IndexAny(name, initials) == 0 && strings.Trim(name, allowed) == ""
}
