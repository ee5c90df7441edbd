package source

import (
	"context"
	"crypto"
	"runtime"

	"mcpm/spec/lock"
)

// Archiver lists the files that a source downloads to install a tree.
type Archiver interface {
	// Archives lists the files that an install on any of the platforms may need, always in the same order. It does no
	// I/O.
	Archives(pin lock.Pin, files lock.Files, platforms []Platform) ([]Archive, error)
}

// Archive is a file that a registry serves, and whose hash is in the lock.
type Archive struct {
	// Name describes the file in messages.
	Name string
	Hash crypto.Hash
	// Sum is the file's hash in hexadecimal.
	Sum string
	// Limit is the file's largest allowed size in bytes.
	Limit int64
	// Path is the file's location in the cache.
	Path string
	// Fetch downloads the file unless Path already has an intact copy.
	Fetch func(context.Context) error
	// Parts, if set, lists further archives whose hashes are in this file. It works only while the file is at Path.
	Parts func() ([]Archive, error)
}

// Platform is an operating system and architecture, by Go's names.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "/" + p.Arch }

// ThisPlatform returns the platform that mcpm is running on.
func ThisPlatform() Platform { return Platform{OS: runtime.GOOS, Arch: runtime.GOARCH} }

// Platforms lists the platforms that mcpm is built for.
func Platforms() []Platform {
	return []Platform{
		{"darwin", "amd64"}, {"darwin", "arm64"}, {"linux", "amd64"}, {"linux", "arm64"}, {"windows", "amd64"},
		{"windows", "arm64"},
	}
}
