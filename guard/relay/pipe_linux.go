package relay

import (
	"os"
	"syscall"
)

// newUnpolledPipe keeps both ends from the runtime's poller, which would wake a thread for nothing at each read and
// write.
func newUnpolledPipe() pipe {
	var ends [2]int
	if err := syscall.Pipe2(ends[:], syscall.O_CLOEXEC); err != nil {
		return pipe{err: os.NewSyscallError("pipe2", err)}
	}
	return pipe{r: os.NewFile(uintptr(ends[0]), "|0"), w: os.NewFile(uintptr(ends[1]), "|1")}
}
