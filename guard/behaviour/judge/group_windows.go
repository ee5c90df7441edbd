package judge

import "os/exec"

// killGroupOnCancel does nothing on Windows, where package process already kills them all.
func killGroupOnCancel(*exec.Cmd) {}
