//go:build !faults

package disk

// checkpoint precedes each change to the file system. It does nothing except
// in the test build, which has the tag "faults".
func checkpoint(_, _ string) error { return nil }
