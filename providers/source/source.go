// Package source is what the engine needs from a kind of package, such as npm.
// A new kind is one implementation of [Source].
package source

import (
	"context"
	"errors"
	"fmt"
	"time"

	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// Source resolves, installs and describes the packages of one ecosystem. It
// never runs their code, and is safe for concurrent use. Only Resolve and
// Install may start a program or use the network.
type Source interface {
	// Fits reports whether pin is still an answer to want.
	Fits(want stack.Package, pin lock.Pin) bool

	// Resolve chooses a version and its whole tree.
	Resolve(ctx context.Context, request Request) (lock.Pin, lock.Files, error)

	// Packages lists a locked tree, sorted and without repeats. It fails if
	// the files are malformed or do not describe the pin.
	Packages(pin lock.Pin, files lock.Files) ([]Package, error)

	// TreeKey names what Install would produce on this machine. It is a valid
	// folder name, and equal keys mean equal content.
	TreeKey(pin lock.Pin) string

	// Install fetches the tree, checks every hash and unpacks it into the
	// empty folder dir.
	Install(ctx context.Context, pin lock.Pin, files lock.Files, dir string, progress Progress) error

	// Program says how to start the installed tree.
	Program(want stack.Package, pin lock.Pin) (Program, error)
}

// Request asks for a pin.
type Request struct {
	Want stack.Package
	// Version, if set, is taken instead of choosing one from Want's range.
	Version string
	// Earlier holds trees whose common pins are to stay wherever they still
	// fit: none to upgrade, one to change overrides, two after a merge. One
	// that cannot be read is passed over.
	Earlier []lock.Files
	// Before, if set, prefers releases older than this throughout the tree; one
	// whose time is unknown is not older. Where nothing that old fits, a fresh
	// release is taken, for policy to judge.
	Before time.Time
}

// Package is one member of a tree.
type Package struct {
	Name          string `json:"name"`
	Version       string `json:"version"`
	Digest        string `json:"digest,omitempty"`
	InstallScript bool   `json:"install_script,omitempty"`
}

// Program is how a package is started.
type Program struct {
	// Runtime is the name of the interpreter to find on the PATH.
	Runtime string
	// RuntimeArgs stand between the runtime and Entry.
	RuntimeArgs []string
	// Image, instead of Entry, is a reference by digest for a container engine to run.
	Image string
	// Entry is the program's file inside the tree, with slashes.
	Entry string
	// BinDir is the tree's folder of helper programs, with slashes.
	BinDir string
	// Direct is a plain command that starts the pinned version without mcpm.
	Direct []string
}

// Progress is told how many of a tree's packages are in place. It may be
// called from several goroutines.
type Progress func(done, total int)

// ErrOffline is wrapped by the errors of work that needs the network when it may not be used.
var ErrOffline = errors.New("this needs the network, which --offline forbids")

// DigestError reports bytes that are not the ones that were locked.
type DigestError struct {
	Package string
	Locked  string
	Got     string
}

func (e *DigestError) Error() string {
	return fmt.Sprintf("the registry's %s has the digest %s, but the lock has %s", e.Package, e.Got, e.Locked)
}
