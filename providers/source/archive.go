package source

import (
	"context"
	"crypto"
	"runtime"

	"mcpm/spec/lock"
)

// Archiver names the files that a source installs a tree from.
type Archiver interface {
	// Archives lists what an install on any of the platforms may read, always
	// in the same order. It does no I/O.
	Archives(pin lock.Pin, files lock.Files, platforms []Platform) ([]Archive, error)
}

// Archive is a file as its registry serves it, which the lock fixes by a hash.
type Archive struct {
	// Name is for people.
	Name string
	Hash crypto.Hash
	// Sum is in hexadecimal.
	Sum string
	// Limit is the most bytes that it may have.
	Limit int64
	// Path is where in the cache an install looks for it.
	Path string
	// Fetch makes sure that Path holds it, intact.
	Fetch func(context.Context) error
	// Parts, if set, lists the archives that this one fixes in turn. They are known only while Path holds it.
	Parts func() ([]Archive, error)
}

// Platform is a kind of machine, in Go's words.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "/" + p.Arch }

// ThisPlatform is the one that mcpm is running on.
func ThisPlatform() Platform { return Platform{OS: runtime.GOOS, Arch: runtime.GOARCH} }

// Platforms lists those that mcpm is built for.
func Platforms() []Platform {
	return []Platform{
		{"darwin", "amd64"}, {"darwin", "arm64"}, {"linux", "amd64"}, {"linux", "arm64"}, {"windows", "amd64"},
		{"windows", "arm64"},
	}
}
