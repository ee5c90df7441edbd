//go:build unix

package store

import (
	"io/fs"
	"syscall"
)

// linksOf returns a file's inode, and how many names it has.
func linksOf(info fs.FileInfo) (inode, names uint64) {
	raw := info.Sys().(*syscall.Stat_t)
	return raw.Ino, uint64(raw.Nlink) //nolint:unconvert // Its width differs between platforms.
}
