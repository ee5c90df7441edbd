//go:build unix

package disk

// The functions in this file do nothing, because on Unix an open file does not block other programs.

func mayBeInUse(error) bool { return false }

func isInUse(string) bool { return false }

func checkNoWriter(string) error { return nil }
