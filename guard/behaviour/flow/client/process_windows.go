package client

import (
	"errors"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// inspect returns the name, the parent and the start time of the process with an id.
func inspect(id int) (process, error) {
	handle, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(id))
	if err != nil {
		return process{}, err
	}
	defer windows.CloseHandle(handle) //nolint:errcheck // It was only read.
	var created, exited, kernel, user windows.Filetime
	var basic windows.PROCESS_BASIC_INFORMATION
	path := make([]uint16, windows.MAX_LONG_PATH)
	size := uint32(len(path))
	err = errors.Join(
		windows.GetProcessTimes(handle, &created, &exited, &kernel, &user),
		windows.QueryFullProcessImageName(handle, 0, &path[0], &size),
		windows.NtQueryInformationProcess(handle, windows.ProcessBasicInformation, unsafe.Pointer(&basic),
			uint32(unsafe.Sizeof(basic)), nil),
	)
	return process{
		name: filepath.Base(windows.UTF16ToString(path)), parent: int(basic.InheritedFromUniqueProcessId),
		started: uint64(created.Nanoseconds()),
	}, err
}

// scope tells apart the boots and containers in which process ids and start times may repeat. It is constant on
// Windows, where a start time is a date, and not the time since the boot.
func scope() uint32 { return 0 }
