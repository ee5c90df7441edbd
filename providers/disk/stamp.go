package disk

// Stamp is the metadata of a file that changes with any write. As in git, an unchanged stamp means that the file
// need not be read again. Modified and Changed are mtime and ctime in Unix nanoseconds. Inode and Changed are zero
// on platforms that lack them.
type Stamp struct {
	Size     int64
	Mode     uint32
	Modified int64
	Changed  int64
	Inode    uint64
}
