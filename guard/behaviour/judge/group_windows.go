package judge

import "os/exec"

// killGroupOnCancel does nothing on Windows, where package process already kills the program and every process that it
// has started.
func killGroupOnCancel(*exec.Cmd) {}
