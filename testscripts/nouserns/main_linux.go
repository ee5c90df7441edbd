// Command nouserns runs a program that cannot create user namespaces, to imitate a machine that has them turned
// off. It must be started in a new user namespace with CAP_SYS_RESOURCE, and it changes the limit of that namespace
// only.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

func main() {
	fmt.Fprintln(os.Stderr, "nouserns:", run(os.Args[1:]))
	os.Exit(1)
}

// run returns only if it fails.
func run(command []string) error {
	ids, err := os.ReadFile("/proc/self/uid_map")
	if err != nil {
		return err
	}
	if fields := strings.Fields(string(ids)); len(command) == 0 || len(fields) != 3 || fields[2] != "1" {
		return errors.New("it needs a command, and a user namespace with one user in it")
	}
	if err := os.WriteFile("/proc/sys/user/max_user_namespaces", []byte("0"), 0); err != nil {
		return err
	}
	// Capabilities belong to a thread, so the thread that drops them must also be the one that calls exec.
	runtime.LockOSThread()
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return err
	}
	return unix.Exec(command[0], command, os.Environ())
}
