//go:build unix

package disk

func mayBeInUse(error) bool { return false }

func isInUse(string) bool { return false }
