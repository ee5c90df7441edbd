package disk

import "io/fs"

// StampOf returns the stamp in the result of a stat call.
func StampOf(info fs.FileInfo) Stamp {
	return Stamp{Size: info.Size(), Mode: uint32(info.Mode()), Modified: info.ModTime().UnixNano()}
}
