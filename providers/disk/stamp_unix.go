//go:build unix

package disk

import (
	"io/fs"
	"syscall"
)

// StampOf returns the stamp in the result of a stat call.
func StampOf(info fs.FileInfo) Stamp {
	stamp := Stamp{Size: info.Size(), Mode: uint32(info.Mode()), Modified: info.ModTime().UnixNano()}
	if raw, ok := info.Sys().(*syscall.Stat_t); ok {
		stamp.Changed = changeTime(raw)
		stamp.Inode = raw.Ino
	}
	return stamp
}
