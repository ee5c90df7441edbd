package testscripts

import (
	"os/exec"
	"testing"

	"mcpm/guard/confine"
)

var kernels = []kernel{{level: confine.Seatbelt}}

// macOS has only one kind of sandbox, so there is nothing to imitate.
func (kernel) imitate(*testing.T) []string { return nil }
func (kernel) prepare(*exec.Cmd)           {}
