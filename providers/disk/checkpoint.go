//go:build !faults

package disk

// checkpoint is called before each change to the file system. It does nothing unless mcpm is built with the tag
// "faults".
func checkpoint(_, _ string) error { return nil }
