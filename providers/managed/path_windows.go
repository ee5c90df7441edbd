package managed

import (
	"path/filepath"

	"golang.org/x/sys/windows"
)

// policyPath asks Windows for the folder, because a user or a client's file could override the variable ProgramData.
func policyPath() (string, error) {
	folder, err := windows.KnownFolderPath(windows.FOLDERID_ProgramData, windows.KF_FLAG_DONT_VERIFY)
	return filepath.Join(folder, "mcpm", "policy.hcl"), err
}
