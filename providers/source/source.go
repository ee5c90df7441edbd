// Package source defines the interfaces between the rest of mcpm and a kind of package, such as npm. A new kind is
// one implementation of [Source].
//
// A tree is a server's package together with all of its dependencies.
package source

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"mcpm/spec/lock"
	"mcpm/spec/stack"
)

// Source resolves, installs and describes the packages of one ecosystem. It
// never runs their code, and is safe for concurrent use. Only Resolve and
// Install may start a program or use the network.
type Source interface {
	// Fits reports whether pin still satisfies want.
	Fits(want stack.Package, pin lock.Pin) bool

	// Resolve chooses a version and locks its whole dependency tree.
	Resolve(ctx context.Context, request Request) (lock.Pin, lock.Files, error)

	// Packages lists a locked tree, sorted and without duplicates. It fails if the files are malformed or do not
	// match the pin.
	Packages(pin lock.Pin, files lock.Files) ([]Package, error)

	// TreeKey names the tree that Install would produce on this machine. The key is a valid folder name, and equal
	// keys mean equal content.
	TreeKey(pin lock.Pin) string

	// Install fetches the tree, checks every hash and unpacks it into the empty folder dir.
	Install(ctx context.Context, pin lock.Pin, files lock.Files, dir string, progress Progress) error

	// Program says how to start the installed tree.
	Program(want stack.Package, pin lock.Pin) (Program, error)
}

// Request asks for a pin.
type Request struct {
	Want stack.Package
	// Version, if set, is used instead of choosing a version from Want's range.
	Version string
	// Earlier holds previously locked trees. The versions that they have in common are kept wherever they still fit.
	// An upgrade passes no tree, a change of overrides passes one, and a merge conflict passes two. An invalid tree
	// is ignored.
	Earlier []lock.Files
	// Before, if set, makes the source prefer releases older than this time, throughout the tree. A release with an
	// unknown time does not count as older. If no older release fits, the source takes a newer one and leaves the
	// decision to policy.
	Before time.Time
}

// Package is one member of a tree.
type Package struct {
	Name          string `json:"name"`
	Version       string `json:"version"`
	Digest        string `json:"digest,omitempty"`
	InstallScript bool   `json:"install_script,omitempty"`
}

// Program says how to start an installed package.
type Program struct {
	// Runtime is the name of the interpreter to find on the PATH.
	Runtime string
	// RuntimeArgs go between the runtime and Entry on the command line.
	RuntimeArgs []string
	// Image is set instead of Entry for a container. It is a reference by digest.
	Image string
	// Entry is the slash-separated path of the program inside the tree.
	Entry string
	// BinDir is the slash-separated path of the tree's folder of helper programs.
	BinDir string
	// Direct is a plain command that starts the pinned version without mcpm.
	Direct []string
}

// Progress receives the number of a tree's packages that are installed so far. It may be called from several
// goroutines.
type Progress func(done, total int)

// ErrOffline is wrapped by the error for work that needs the network in offline mode.
var ErrOffline = errors.New("this needs the network, which --offline forbids")

// DigestError reports a package whose bytes do not have the expected digest.
type DigestError struct {
	Package string
	// Locked is the digest that the lock, the stack or a registry's listing gives. Got is the digest of the bytes.
	Locked, Got string
}

func (e *DigestError) Error() string {
	return fmt.Sprintf("%s has the digest %s, and should have %s", e.Package, e.Got, e.Locked)
}

// Advice says in whole sentences how to go on. pin is the pin whose tree has the package.
//
// A bundle's address and a git tag hold only one thing at a time, so there may be no other version to choose. The user
// can accept their new content by naming its digest.
func (e *DigestError) Advice(pin lock.Pin) string {
	const askPublisher = "Ask its publisher why it changed. To accept the new content, "
	switch {
	case pin.IsBundle():
		return fmt.Sprintf(askPublisher+`write source = %q and version = %q, and run "mcpm lock".`, pin.Source, e.Got)
	case strings.HasPrefix(pin.Source, stack.GitKind+":"):
		return fmt.Sprintf(askPublisher+`write version = %q, and run "mcpm lock".`, e.Got)
	case pin.IsImage() || pin.IsSkill(): // These have no dependencies to override.
		return "Check your registry or mirror, or pin another version."
	}
	return "Check your registry or mirror. Otherwise pin another version, with overrides for a dependency."
}
