package store

import "syscall"

// bootID identifies the current boot of the operating system. It returns "" if that is unknown.
func bootID() string {
	id, _ := syscall.Sysctl("kern.bootsessionuuid")
	return id
}
