//go:build unix

package seatbelt

import (
	"fmt"
	"io"
	"os/exec"
	"syscall"
)

// watchdog kills a process group when its pipe closes, as it does even if this
// process is killed. macOS has no signal for the death of a parent.
type watchdog struct {
	process *exec.Cmd
	pipe    io.WriteCloser
}

func startWatchdog() (*watchdog, error) {
	process := exec.Command("/bin/sh", "-c", `read -r group || exit; read -r _; kill -s KILL -- "-$group"`)
	process.Env = []string{}
	process.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := process.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &watchdog{process, pipe}, process.Start()
}

func (w *watchdog) watch(group int) { fmt.Fprintln(w.pipe, group) }

// release kills what is left of the group. The watchdog fails if that is nothing.
func (w *watchdog) release() {
	_ = w.pipe.Close()
	_ = w.process.Wait()
}
