package memory

import (
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// mapFile maps Size bytes of a file into memory, which it shares with the other processes that map the file.
func mapFile(file *os.File) (data unsafe.Pointer, unmap func() error, err error) {
	// This also extends the file.
	mapping, err := windows.CreateFileMapping(
		windows.Handle(file.Fd()), nil, windows.PAGE_READWRITE, 0, uint32(Size), nil)
	if err != nil {
		return nil, nil, err
	}
	defer windows.CloseHandle(mapping) //nolint:errcheck // The view keeps the mapping open.
	address, err := windows.MapViewOfFile(mapping, windows.FILE_MAP_WRITE, 0, 0, uintptr(Size))
	if err != nil {
		return nil, nil, err
	}
	return unsafe.Add(nil, address), func() error { return windows.UnmapViewOfFile(address) }, nil
}
