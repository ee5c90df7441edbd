//go:build unix

package disk

func mayBeInUse(error) bool { return false }

func isInUse(string) bool { return false }

func checkNoWriter(string) error { return nil }
