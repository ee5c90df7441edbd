package child

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// Detached returns attributes that detach a new process from this process's console and its signals.
func Detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}
