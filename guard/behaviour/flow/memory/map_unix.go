//go:build unix

package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapFile maps Size bytes of a file into memory, which it shares with the other processes that map the file.
func mapFile(file *os.File) (data unsafe.Pointer, unmap func() error, err error) {
	info, err := file.Stat()
	if err == nil && info.Size() < int64(Size) {
		err = file.Truncate(int64(Size))
	}
	if err != nil {
		return nil, nil, err
	}
	mapped, err := unix.Mmap(int(file.Fd()), 0, Size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, nil, err
	}
	// Reading ahead would fill megabytes with zeros for a hook that looks at a few slots. The advice is optional.
	_ = unix.Madvise(mapped, unix.MADV_RANDOM)
	return unsafe.Pointer(&mapped[0]), func() error { return unix.Munmap(mapped) }, nil
}
