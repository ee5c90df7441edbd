//go:build faults

package confine

import (
	"os"
	"strconv"

	"mcpm/guard/confine/jail"
)

// landlockABI returns the kernel's Landlock version. In this build a test can lower it, to imitate an older kernel.
func landlockABI() int {
	if limit, err := strconv.Atoi(os.Getenv("MCPM_LANDLOCK_ABI")); err == nil {
		return min(limit, jail.ABI())
	}
	return jail.ABI()
}
