//go:build unix

package disk

import (
	"io/fs"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// copyOwner gives file the original's owner and group, as far as the user may. It reports whether the group was set.
func copyOwner(file *os.File, original fs.FileInfo) bool {
	const unchanged = -1
	owner := original.Sys().(*syscall.Stat_t)
	return file.Chown(int(owner.Uid), int(owner.Gid)) == nil || file.Chown(unchanged, int(owner.Gid)) == nil
}

func hasHardLinks(info fs.FileInfo) bool { return info.Sys().(*syscall.Stat_t).Nlink > 1 }

// aclAttribute is the extended attribute in which Linux keeps a file's ACL.
const aclAttribute = "system.posix_acl_access"

// copyAttributes gives a new file the extended attributes of the original. Only a failure to copy the ACL is an
// error, because without the ACL the same mode would open the file to its group.
func copyAttributes(file *os.File, original string) error {
	const maxAttributeSize = 64 << 10
	descriptor, buffer := int(file.Fd()), make([]byte, maxAttributeSize)
	_ = unix.Fremovexattr(descriptor, aclAttribute) // The file may have inherited an ACL from its folder.
	size, err := unix.Listxattr(original, buffer)
	if err != nil {
		return nil // The file system has no extended attributes.
	}
	for name := range strings.SplitSeq(string(buffer[:size]), "\x00") {
		size, err := unix.Getxattr(original, name, buffer)
		if err == nil {
			err = unix.Fsetxattr(descriptor, name, buffer[:size], 0)
		}
		if err != nil && name == aclAttribute {
			return err
		}
	}
	return nil
}

// SameFileSystem reports whether two paths are on the same file system. For a missing path it uses the nearest parent
// that exists.
func SameFileSystem(a, b string) bool { return deviceOf(a) == deviceOf(b) }

func deviceOf(path string) (device uint64) {
	for dir := range SelfAndParents(path) {
		var info unix.Stat_t
		if unix.Stat(dir, &info) == nil {
			return uint64(info.Dev) //nolint:unconvert // Its type differs between systems.
		}
	}
	return 0
}
