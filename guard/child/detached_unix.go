//go:build unix

package child

import "syscall"

// Detached returns attributes that detach a new process from this process's terminal and its signals.
func Detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
