//go:build !linux && !darwin

package confine

import (
	"context"
	"fmt"
	"runtime"

	"mcpm/spec/remedy"
)

// Probe reports that this system has no sandbox.
func Probe() Support {
	return Support{
		Level: None, Why: "mcpm has no sandbox for " + runtime.GOOS,
		Remedy: "Run mcpm on Linux, such as under WSL 2, or on macOS.",
	}
}

// Run always fails, because this system has no sandbox.
func Run(_ context.Context, _ Sandbox, command Command) (status int, err error) {
	support := Probe()
	return 0, remedy.With(fmt.Errorf("cannot confine %s: %s", command.Path, support.Why), "%s", support.Remedy)
}

// Main does nothing on this system, which has no sandbox helper.
func Main() {}
