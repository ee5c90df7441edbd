//go:build unix

package judge

import (
	"os/exec"
	"syscall"
)

// killGroupOnCancel makes a timeout kill the program and every process that it has started.
func killGroupOnCancel(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
