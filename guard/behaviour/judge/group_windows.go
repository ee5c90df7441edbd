package judge

import "os/exec"

// killGroupOnCancel does nothing on Windows, where a timeout kills only the program itself.
func killGroupOnCancel(*exec.Cmd) {}
