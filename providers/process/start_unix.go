//go:build unix

package process

import "os/exec"

// Job is a running program and its descendants. Only Windows keeps track of them.
type Job struct{}

// Start is like [exec.Cmd.Start].
func Start(command *exec.Cmd) (Job, error) { return Job{}, command.Start() }

// Release lets the processes keep running after mcpm exits. On Unix they do so anyway.
func (Job) Release() {}
