package syscalls

// Policy says what a program may do with files. Its paths are absolute, and no folder in them is a symlink.
type Policy interface {
	// CanRead reports whether a path may be read even though Landlock might deny it.
	CanRead(path string) bool
	// WritePermission says in which ways a path may be changed.
	WritePermission(path string) Permission
	// BesideGuarded reports whether a path's folder also contains something that is protected or hidden.
	BesideGuarded(path string) bool
	// Refused is called when a change is denied because the path is [Protected] or [Fixed].
	Refused(path string)
}

// Permission says in which ways a path may be changed. A greater value allows more.
type Permission int

// The permissions, from least to most.
const (
	// Outside is for a path that no write grant covers.
	Outside Permission = iota
	// Protected is for a path that is excluded from a write grant.
	Protected
	// Fixed is for an ancestor of a protected path. It can be created or removed as an ordinary folder, but cannot be
	// renamed or become a file or a symlink.
	Fixed
	// GrantRoot is for the root of a write grant, which can be written but not renamed.
	GrantRoot
	// Free is for a path that may be changed in any way.
	Free
)
