//go:build unix

package disk

import (
	"io/fs"
	"os"
	"syscall"
)

// copyOwner does as much as the user may, and reports whether the group is the original's.
func copyOwner(file *os.File, original fs.FileInfo) bool {
	const unchanged = -1
	owner := original.Sys().(*syscall.Stat_t)
	return file.Chown(int(owner.Uid), int(owner.Gid)) == nil || file.Chown(unchanged, int(owner.Gid)) == nil
}
