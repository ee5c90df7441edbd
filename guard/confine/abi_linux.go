//go:build !faults

package confine

import "mcpm/guard/confine/jail"

func landlockABI() int { return jail.ABI() }
