package store

import "syscall"

// bootID names this run of the operating system. It is empty if unknown.
func bootID() string {
	id, _ := syscall.Sysctl("kern.bootsessionuuid")
	return id
}
