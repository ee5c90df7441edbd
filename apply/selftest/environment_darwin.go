package selftest

import "golang.org/x/sys/unix"

// environmentOf reads the arguments and environment of a process.
func environmentOf(pid int) ([]byte, error) { return unix.SysctlRaw("kern.procargs2", pid) }
