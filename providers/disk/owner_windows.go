package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// copyOwner does nothing and reports success, because on Windows a new file inherits its permissions from its folder.
func copyOwner(*os.File, fs.FileInfo) bool { return true }

func hasHardLinks(fs.FileInfo) bool { return false }

// copyAttributes gives a new file the original's ACL, unless the original inherits its ACL from the folder.
func copyAttributes(file *os.File, original string) error {
	security, err := windows.GetNamedSecurityInfo(original, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil {
		return nil //nolint:nilerr // The file system has no access lists.
	}
	control, _, err := security.Control()
	if err != nil || control&windows.SE_DACL_PROTECTED == 0 {
		return err
	}
	list, _, err := security.DACL()
	if err != nil {
		return err
	}
	const protectedACL = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	return windows.SetNamedSecurityInfo(file.Name(), windows.SE_FILE_OBJECT, protectedACL, nil, nil, list, nil)
}

// SameFileSystem reports whether two paths are on the same drive.
func SameFileSystem(a, b string) bool {
	return strings.EqualFold(filepath.VolumeName(a), filepath.VolumeName(b))
}
