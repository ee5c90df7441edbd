package jail

// Plan is all that the helper is told. It travels by descriptor, for it holds secrets.
type Plan struct {
	// Namespaces says that the helper gets its own, and sets up Mounts and Listeners in them.
	Namespaces bool
	// Hostname, if set, is the name that the machine has in them.
	Hostname string
	// Mounts lists each folder before what is in it, starting with the root.
	Mounts    []Mount
	Listeners []Listener
	// ABI is the version of Landlock that enforces Rules; zero for none.
	ABI   int
	Rules []Rule
	// Questions says which calls on files wait for the parent's answer.
	Questions Questions
	// Temp, if set, is a folder to remove at the end.
	Temp string
	// Path is the program; without one, the helper ends once all is set up.
	Path      string
	Args, Env []string
	// Dir is where the program starts, or Home if that is not there.
	Dir, Home string
}

// Kind is what a [Mount] puts at its path.
type Kind int

// The kinds.
const (
	// ReadOnly and Writable are the file, folder or link at Source.
	ReadOnly Kind = iota
	Writable
	// Device is the device at Source.
	Device
	// Empty is a read-only folder that holds only the mounts below it.
	Empty
	// Scratch is a writable folder in memory.
	Scratch
	// Blocked is a file that cannot be opened.
	Blocked
	// Text is a read-only file whose content is Source.
	Text
	// Link is a symbolic link to Source.
	Link
	// Proc shows the sandbox's own processes.
	Proc
)

// Mount is one part of the file system that the program sees. No path in it leads through a link.
type Mount struct {
	Kind         Kind
	Path, Source string
}

// Listener is a socket that the helper opens inside the sandbox and hands out.
type Listener struct {
	// IP has 4 or 16 bytes.
	IP   []byte
	Port uint16
	UDP  bool
}

// Rule grants Access to all at and below Path that is not at or below one of Except.
// An exception whose last name is ".*" stands for all the dot-files of its folder.
type Rule struct {
	Path   string
	Access Access
	Except []string
}
