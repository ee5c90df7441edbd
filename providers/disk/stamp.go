package disk

// Stamp is what the file system says about a file without reading it. Any
// write changes it, so an equal stamp spares a read, as it does in git. Where
// the platform has no inode or change time, those are zero.
type Stamp struct {
	Size     int64
	Mode     uint32
	Modified int64
	Changed  int64
	Inode    uint64
}
