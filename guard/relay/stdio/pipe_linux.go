package stdio

import (
	"os"
	"syscall"
)

// NewUnpolledPipe returns a pipe that uses blocking I/O. The Go runtime's poller would needlessly wake a thread at
// each read and write.
func NewUnpolledPipe() Pipe {
	var ends [2]int
	if err := syscall.Pipe2(ends[:], syscall.O_CLOEXEC); err != nil {
		return Pipe{Err: os.NewSyscallError("pipe2", err)}
	}
	return Pipe{R: os.NewFile(uintptr(ends[0]), "|0"), W: os.NewFile(uintptr(ends[1]), "|1")}
}
