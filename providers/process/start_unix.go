//go:build unix

package process

import "os/exec"

// Tree is a running program and its descendants. Only Windows keeps track of them.
type Tree struct{}

// Start is like [exec.Cmd.Start].
func Start(command *exec.Cmd) (Tree, error) { return Tree{}, command.Start() }

// Release lets the processes keep running after mcpm exits. On Unix they do so anyway.
func (Tree) Release() {}
