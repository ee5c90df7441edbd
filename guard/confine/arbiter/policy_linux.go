package arbiter

// Policy says what a program may do with its files. Its paths are absolute and lead through no link.
type Policy interface {
	// Reading reports whether a path may be read although Landlock might not allow it.
	Reading(path string) bool
	// Writing says how far a path may be changed.
	Writing(path string) Permission
	// BesideGuarded reports whether a path's folder also holds something that is protected or hidden.
	BesideGuarded(path string) bool
	// Refused is told of a change that was not made because the path is [Protected] or [Fixed].
	Refused(path string)
}

// Permission is how far a path may be changed.
type Permission int

// The permissions.
const (
	// Outside is a path that no write grant covers.
	Outside Permission = iota
	// Protected is taken out of a write grant.
	Protected
	// Fixed is on the way to something protected. It may be an ordinary folder or nothing, and keeps its name.
	Fixed
	// Granted is a write grant itself, which keeps its name too.
	Granted
	// Free may be changed in every way.
	Free
)
