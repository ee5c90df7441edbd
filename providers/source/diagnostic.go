package source

import "fmt"

// Diagnosticf returns an error whose message is whole sentences, for the detail of a diagnostic about a stack.
// Do not quote the rejected value, which could be a URL with a password in it.
func Diagnosticf(format string, args ...any) error { return fmt.Errorf(format, args...) }
