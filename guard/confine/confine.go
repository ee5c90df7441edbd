// Package confine runs a program in an OS sandbox.
//
// The caller gives it a [Level], and the grants as absolute paths without symlinks. It never falls back to a weaker
// level: [Probe] finds the level that a machine supports, "mcpm plan" shows it to the user, and [Run] uses exactly
// that level or fails.
//
// On Linux, a helper process (package jail) sets the sandbox up. A supervisor (package syscalls) runs outside it, and
// answers the system calls that the kernel's rules cannot decide.
package confine

import (
	"crypto/x509"
	"os"

	"mcpm/guard/broker"
	"mcpm/guard/confine/egress"
	"mcpm/spec/host"
	"mcpm/spec/stack"
)

// Level names the set of OS mechanisms that confine a program.
type Level string

// The levels that a machine may support.
const (
	// Namespaces is Linux with user namespaces, Landlock and seccomp.
	Namespaces Level = "namespaces"
	// Landlock is Linux without user namespaces: Landlock and seccomp.
	Landlock Level = "landlock"
	// Seatbelt is macOS.
	Seatbelt Level = "seatbelt"
	// None is for a machine that cannot confine files, sockets and the network.
	None Level = "none"
)

// Support describes the confinement that a machine supports.
type Support struct {
	Level Level `json:"level"`
	// ABI is Landlock's version, on Linux.
	ABI int `json:"abi,omitempty"`
	// NoSupervisor is true if this Linux machine cannot run the seccomp supervisor, which is needed to exclude a
	// protected or hidden path from a grant.
	NoSupervisor bool `json:"no_arbiter,omitempty"`
	// NoUnixSockets is true if this Linux machine does not let the supervisor use a program's sockets.
	NoUnixSockets bool `json:"no_unix_sockets,omitempty"`
	// Why is a clause that says why no better level is available. Remedy is a sentence that says what would help.
	Why    string `json:"why,omitempty"`
	Remedy string `json:"-"`
}

// Gap is a guarantee that does not hold on a machine.
type Gap struct {
	// Name is short and stable, such as "hidden-processes".
	Name string `json:"name"`
	// Effect is a clause that says what the server can do as a result, or what stops working.
	Effect string `json:"effect"`
}

// Sandbox describes what one program may access.
type Sandbox struct {
	Level Level
	Tier  stack.Tier
	// Read and Write list the granted files and folders, which must exist.
	Read, Write []string
	// Project lists the folders that are readable in the project and standard tiers. It is ignored if Image is set.
	Project []string
	// ProgramFiles lists the program's own files, such as its runtime's installation. They are readable and executable
	// even inside a Hidden path. Paths that do not exist are skipped.
	ProgramFiles []string
	// Hidden lists the paths that cannot be read in any tier, even if a folder above them is granted. A grant of the
	// path itself, or of something inside it, exposes just that. The paths need not exist, and may be a [DotFiles]
	// pattern.
	Hidden []string
	// Protected lists the paths that stay read-only inside a write grant. They need not exist.
	Protected []string
	// RecomputeProtected, if set, is called when a protected path has changed. Its result is added to Protected.
	RecomputeProtected func() []string
	// Sockets lists the machine's Unix sockets that the program may connect to. They need not exist.
	Sockets []Socket
	// PackageCopy, if set, is the folder with the program's own writable copy of its package.
	PackageCopy string
	// Home is the program's own home folder, which persists between runs. Run points HOME at it, and TMPDIR at a
	// private folder that is discarded.
	Home string
	// UserHome is the user's own home folder. It is used only to report the files there that Home lacks.
	UserHome string
	// Image, if set, is an unpacked container image that replaces the system's folders. It is read-only, and needs
	// [Namespaces].
	Image    string
	FakeHost FakeHost
	// Network lists the hosts that the program may connect to.
	Network []host.Pattern
	// Upstream and Roots are the machine's proxy and certificate authorities, as in [egress.Config].
	Upstream egress.Upstream
	Roots    func() (*x509.CertPool, error)
	// Broker, if set, takes the connections to the hosts of the program's brokered secrets.
	Broker *broker.Broker
	// OnRefused, if set, is called for each refusal that the system can detect, and OnConnected for each network
	// connection that is allowed. Both may be called concurrently. The program waits while they run.
	OnRefused   func(Refusal)
	OnConnected func(destination string)
}

// Socket is a granted Unix socket. Target is Path with its symlinks resolved.
type Socket struct{ Path, Target string }

// FakeHost changes how the machine appears to a program. It works only with [Namespaces].
type FakeHost struct {
	// Hostname, if set, replaces the machine's host name.
	Hostname string
	// Container adds /.dockerenv and an empty volume, so that the program believes that it is in a container.
	Container bool
}

// Command is a program to start. Path is absolute or, with an image, may be a name on that image's PATH.
type Command struct {
	Path      string
	Args, Env []string
	// Dir is the working folder. If the sandbox does not expose it, the program starts in an empty folder or in its home.
	Dir                   string
	Stdin, Stdout, Stderr *os.File
}
