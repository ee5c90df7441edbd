package store

import "io/fs"

// linksOf takes each file to have one name: a listing does not tell here, and no install script runs.
func linksOf(fs.FileInfo) (inode, names uint64) { return 0, 1 }
