//go:build faults

package disk

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
)

// checkpoints counts the calls of checkpoint so far.
var checkpoints atomic.Int64

// checkpoint is called before each change to the file system. It injects the fault that a test asks for in the
// variable MCPM_FAULT, which has one of these forms:
//
//	fail N          the Nth change fails
//	fail-from N     that one and all after it fail
//	kill N          the process is killed just before the Nth change
//	run OP NAME SH  the shell line runs before each OP on a file whose path ends in NAME
func checkpoint(op, path string) error {
	count := checkpoints.Add(1)
	verb, arguments, _ := strings.Cut(os.Getenv("MCPM_FAULT"), " ")
	if verb == "run" {
		if words := strings.SplitN(arguments, " ", 3); op == words[0] && strings.HasSuffix(path, words[1]) {
			return exec.Command("sh", "-c", words[2]).Run()
		}
		return nil
	}
	target, err := strconv.ParseInt(arguments, 10, 64)
	if err != nil || count < target || count > target && verb != "fail-from" {
		return nil //nolint:nilerr // No number means no fault.
	}
	fmt.Fprintf(os.Stderr, "injected fault: %s %s\n", op, path)
	if verb == "kill" {
		self, _ := os.FindProcess(os.Getpid())
		_ = self.Kill()
		select {}
	}
	return &fs.PathError{Op: op, Path: path, Err: syscall.ENOSPC}
}
