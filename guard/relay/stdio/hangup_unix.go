//go:build unix

package stdio

import (
	"os"

	"golang.org/x/sys/unix"
)

// ReaderClosed reports whether the other end of a pipe or socket is closed, without writing to it.
func ReaderClosed(file *os.File) (closed bool) {
	conn, err := file.SyscallConn()
	if err != nil {
		return false
	}
	_ = conn.Control(func(fd uintptr) {
		watched := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
		_, err := unix.Poll(watched, 0)
		closed = err == nil && watched[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0
	})
	return closed
}
