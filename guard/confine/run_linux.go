package confine

import (
	"context"
	"errors"
)

// Probe says what this machine can do.
func Probe() Support { return Support{Level: None} }

// Run runs a command in a sandbox and returns its exit status.
func Run(context.Context, Sandbox, Command) (status int, err error) {
	return 0, errors.ErrUnsupported
}

// Main returns unless this process is a sandbox's helper.
func Main() {}
