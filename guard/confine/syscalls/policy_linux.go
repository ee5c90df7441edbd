package syscalls

// Policy says what a program may do with files. Its paths are absolute. Unless a method takes a path as the program
// wrote it, no folder in the path is a symlink.
type Policy interface {
	Reporter
	// Translate returns the path to use in place of one that the program wrote.
	Translate(path string) string
	// SupervisesReads reports whether the supervisor may have to open a file for reading itself, so that CanRead must be
	// asked. path is as the program wrote it.
	SupervisesReads(path string) bool
	// IsPrivate reports whether a path is in a folder that only the program uses, and in which the kernel lets it
	// create sockets.
	IsPrivate(path string) bool
	// GrantedSocket returns the machine's path for a granted socket. written is the socket's path as the program gave it,
	// and resolved is that path with its symlinks resolved.
	GrantedSocket(written, resolved string) (target string, granted bool)
	// CanRead reports whether a path may be read even though Landlock might deny it.
	CanRead(path string) bool
	// WritePermission says in which ways a path may be changed.
	WritePermission(path string) Permission
	// BesideRestricted reports whether a path's folder also contains something that is protected or hidden.
	BesideRestricted(path string) bool
}

// Reporter tells the user about the paths that the sandbox keeps from a program. It does not affect what is allowed.
type Reporter interface {
	// ReportProtected is called when a change is denied because the path is [Protected] or [Fixed].
	ReportProtected(path string)
	// ReportSocket is called when a connection to a Unix socket fails.
	ReportSocket(path string)
	// ReportAccess and ReportNewFolder are called for every attempt, with the path as the program wrote it.
	ReportAccess(path string, writes bool)
	ReportNewFolder(path string)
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
