package jail

// Plan tells the helper how to set up a sandbox. It is passed through a file descriptor, because it holds secrets.
type Plan struct {
	// Namespaces is true if the helper gets new namespaces, in which it sets up Mounts and Listeners.
	Namespaces bool
	// Hostname, if set, is the host name inside those namespaces.
	Hostname string
	// Mounts starts with the root, and lists each folder before its contents.
	Mounts    []Mount
	Listeners []Listener
	// ABI is the version of Landlock that enforces Rules, or zero if there is none.
	ABI   int
	Rules []Rule
	// SuperviseWrites is true if Rules deny changes that the supervisor in the parent must make for the program.
	SuperviseWrites bool
	// UnixSockets is true if the supervisor can use the program's sockets, and so can make every connection itself.
	// Only then may the program have Unix sockets.
	UnixSockets bool
	// Temp, if set, is a folder that the helper removes when it exits.
	Temp string
	// Path is the program. If it is empty, the helper exits after setting up the sandbox.
	Path      string
	Args, Env []string
	// The program starts in Dir, or in Home if Dir is not accessible.
	Dir, Home string
}

// Kind says what a [Mount] puts at its path.
type Kind int

// The kinds of mount.
const (
	// ReadOnly and Writable bind the file, folder or symlink at Source.
	ReadOnly Kind = iota
	Writable
	// Device binds the device at Source.
	Device
	// Empty is a read-only folder that contains only the mounts below it.
	Empty
	// Scratch is a writable folder in memory.
	Scratch
	// Blocked is a file that cannot be opened.
	Blocked
	// Text is a read-only file whose content is Source.
	Text
	// Link is a symlink to Source.
	Link
	// Proc shows the sandbox's own processes.
	Proc
	// Terminals is a /dev/pts that has only the sandbox's own pseudo-terminals.
	Terminals
)

// Mount is one part of the file system that the program sees. No folder in its paths is a symlink.
type Mount struct {
	Kind         Kind
	Path, Source string
}

// Listener is a socket that the helper opens inside the sandbox and sends to its parent.
type Listener struct {
	// IP has 4 or 16 bytes.
	IP   []byte
	Port uint16
	UDP  bool
}

// Rule grants Access to Path and everything inside it, apart from the paths in Except and everything inside those.
// An exception whose last name is ".*" matches all the dot-files in its folder.
type Rule struct {
	Path   string
	Access Access
	Except []string
}
