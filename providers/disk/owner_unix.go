//go:build unix

package disk

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// copyOwner does as much as the user may, and reports whether the group is the original's.
func copyOwner(file *os.File, original fs.FileInfo) bool {
	const unchanged = -1
	owner := original.Sys().(*syscall.Stat_t)
	return file.Chown(int(owner.Uid), int(owner.Gid)) == nil || file.Chown(unchanged, int(owner.Gid)) == nil
}

func hasOtherNames(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// accessList is the attribute in which Linux keeps a file's ACL.
const accessList = "system.posix_acl_access"

// copyAttributes gives a new file the extended attributes of the original. Only
// the access list must pass: without it, the mode would open the file to its group.
func copyAttributes(file *os.File, original string) error {
	const largest = 64 << 10
	descriptor, buffer := int(file.Fd()), make([]byte, largest)
	_ = unix.Fremovexattr(descriptor, accessList) // The folder may have given it one.
	size, err := unix.Listxattr(original, buffer)
	if err != nil {
		return nil // The file system has no attributes.
	}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		size, err := unix.Getxattr(original, name, buffer)
		if err == nil {
			err = unix.Fsetxattr(descriptor, name, buffer[:size], 0)
		}
		if err != nil && name == accessList {
			return err
		}
	}
	return nil
}

// OnOneDisk reports whether two paths are on the same file system. One that does not exist counts as the nearest
// folder above it that does.
func OnOneDisk(a, b string) bool { return deviceOf(a) == deviceOf(b) }

func deviceOf(path string) (device uint64) {
	for dir := range Upward(path) {
		var info unix.Stat_t
		if unix.Stat(dir, &info) == nil {
			return uint64(info.Dev) //nolint:unconvert // Its type differs between systems.
		}
	}
	return 0
}
