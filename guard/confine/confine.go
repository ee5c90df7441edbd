// Package confine runs a program in an OS sandbox.
//
// It is told what to grant in absolute, resolved paths, and at which [Level].
// It never falls back to a weaker level by itself: [Probe] says what a machine
// can do, a plan shows that, and [Run] does exactly that or fails.
package confine

import (
	"os"

	"mcpm/spec/host"
	"mcpm/spec/stack"
)

// Level is a set of mechanisms that confine a program.
type Level string

// The levels.
const (
	// Namespaces is Linux with user namespaces, Landlock and seccomp.
	Namespaces Level = "namespaces"
	// Landlock is Linux without user namespaces: Landlock and seccomp.
	Landlock Level = "landlock"
	// Seatbelt is macOS.
	Seatbelt Level = "seatbelt"
	// None is a machine that cannot confine files, sockets and the network.
	None Level = "none"
)

// Support is what a machine can do.
type Support struct {
	Level Level `json:"level"`
	// ABI is Landlock's version, on Linux.
	ABI int `json:"abi,omitempty"`
	// NoArbiter says that this Linux cannot take a protected or hidden path out of a grant.
	NoArbiter bool `json:"no_arbiter,omitempty"`
	// Why says in a clause what keeps the machine from a better level, and Remedy in a sentence what would help.
	Why    string `json:"why,omitempty"`
	Remedy string `json:"-"`
}

// Gap is a guarantee that does not hold on a machine.
type Gap struct {
	// Name is short and stable, such as "hidden-processes".
	Name string `json:"name"`
	// Effect is a clause that says what the server can then do, or what stops working.
	Effect string `json:"effect"`
}

// Sandbox is what one program is granted.
type Sandbox struct {
	Level Level
	Tier  stack.Tier
	// Read and Write are files or folders. One that does not exist is an error.
	Read, Write []string
	// Project is readable in the project and standard tiers, but not under an image.
	Project []string
	// Own is what the program is made of, readable and executable even below
	// Hidden, such as its runtime's prefix. One that does not exist is passed over.
	Own []string
	// Hidden cannot be read in any tier, nor through a grant of a folder above it. A grant
	// at or below it opens that much. They need not exist, and may be a folder's [DotFiles].
	Hidden []string
	// Protected stays read-only inside a write grant. They need not exist.
	Protected []string
	// ProtectedNow, if set, gives that list anew, to be added to it. It is called when one of the paths has changed.
	ProtectedNow func() []string
	// Unwritten is told once of each protected path that the program tried to change, where the system can tell.
	Unwritten func(path string)
	// Copy, if set, is the program's own copy of its package, which it may change.
	Copy string
	// Home is a folder of the program's own that lasts between runs. Run sets
	// HOME to where the program sees it, and TMPDIR to a private folder that does not last.
	Home string
	// Image, if set, is an unpacked image that takes the place of the system's
	// folders, and stays unchanged. It needs [Namespaces].
	Image   string
	Guise   FakeHost
	Network []host.Pattern
	// Refused is told once of each destination that is not allowed, as NAME or
	// NAME:PORT, with a clause that says why if it is not simply unlisted.
	Refused func(destination, why string)
	// Reached is told once of each destination that a connection was let through to.
	Reached func(destination string)
}

// FakeHost is how the machine looks to a program. Only [Namespaces] can give it one.
type FakeHost struct {
	// Hostname is empty for the machine's own.
	Hostname string
	// Container adds the file by which programs tell that they run in one, and an empty volume.
	Container bool
}

// Command is a program to start. Path is absolute, or with an image a name on that image's PATH.
type Command struct {
	Path      string
	Args, Env []string
	// Dir is where it starts. If no grant covers it, it is an empty folder or the home.
	Dir                   string
	Stdin, Stdout, Stderr *os.File
}
