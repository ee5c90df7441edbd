//go:build !linux

package stdio

// NewUnpolledPipe returns an ordinary pipe on systems other than Linux.
func NewUnpolledPipe() Pipe { return NewPipe() }
