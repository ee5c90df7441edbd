// Package process starts other programs. It exists because package os/exec falls short on Windows in two ways: it lets
// cmd.exe interpret the arguments of a batch file such as npm.cmd, and it leaves a program's own children running.
//
// On Windows, a program and its descendants are killed if its context is cancelled or this process ends. On other
// systems, these functions only call the methods of [exec.Cmd].
package process

import (
	"bytes"
	"os/exec"
)

// Run is like [exec.Cmd.Run]. A process that the program leaves behind, such as a password manager's agent, lives on.
func Run(command *exec.Cmd) error {
	tree, err := Start(command)
	if err != nil {
		return err
	}
	defer tree.Release()
	return command.Wait()
}

// Output is like [Run], and returns the program's standard output.
func Output(command *exec.Cmd) ([]byte, error) {
	var output bytes.Buffer
	command.Stdout = &output
	err := Run(command)
	return output.Bytes(), err
}
