package testscripts

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"mcpm/testscripts/scratch"
)

// usePrivateMounts gives this goroutine and its child processes a private mount namespace, which ends with the
// goroutine's thread. The caller must be root; see [rerunAsRoot].
func usePrivateMounts(t *testing.T) {
	t.Helper()
	runtime.LockOSThread()
	if err := unix.Unshare(unix.CLONE_NEWNS); err != nil {
		t.Skipf("this machine does not allow mount namespaces: %v", err)
	}
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		t.Fatal(err)
	}
}

// rerunAsRoot runs the calling top-level test in a second process, which is root in a new user namespace and so may
// mount file systems. The calling test takes over that run's result.
func rerunAsRoot(t *testing.T) {
	t.Helper()
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$",
		fmt.Sprint("-thorough=", *thorough))
	command.Env = append(os.Environ(), scratch.BinVariable+"="+bin)
	command.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	output, err := command.CombinedOutput()
	switch {
	case command.ProcessState == nil:
		t.Skipf("this test needs root or user namespaces: %v", err)
	case err != nil:
		t.Fatalf("%v\n%s", err, output)
	case bytes.Contains(output, []byte("--- SKIP")):
		t.Skipf("the run in a user namespace skipped:\n%s", output)
	}
}
