package store

import "os"

// bootID identifies the current boot of the operating system. It returns "" if that is unknown.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(id)
}
