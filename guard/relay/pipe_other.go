//go:build !linux

package relay

// newUnpolledPipe is an ordinary pipe on other systems than Linux.
func newUnpolledPipe() pipe { return newPipe() }
