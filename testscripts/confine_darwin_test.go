package testscripts

import (
	"os/exec"
	"testing"

	"mcpm/guard/confine"
)

var kernels = []kernel{{level: confine.Seatbelt}}

// A Mac imitates no other.
func (kernel) imitate(*testing.T) []string { return nil }
func (kernel) enter(*exec.Cmd)             {}
