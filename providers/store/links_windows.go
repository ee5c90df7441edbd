package store

import "io/fs"

// linksOf assumes that each file has one name. Windows does not list link counts, and no install script runs there.
func linksOf(fs.FileInfo) (inode, names uint64) { return 0, 1 }
