//go:build unix

package managed

import "runtime"

func policyPath() (string, error) {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/mcpm/policy.hcl", nil
	}
	return "/etc/mcpm/policy.hcl", nil
}
