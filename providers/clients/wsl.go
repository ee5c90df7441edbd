package clients

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpm/providers/disk"
	"mcpm/spec/lazy"
	"mcpm/spec/sorted"
	"mcpm/spec/stack"
)

const wslCommand, wslExec = "wsl.exe", "--exec"

// WSLVariable lists the variables that wsl.exe passes from Windows to Linux.
const WSLVariable = "WSLENV"

// wslDistribution returns the name of the Linux distribution if the machine is WSL, the Windows Subsystem for Linux.
// Otherwise it returns "".
func (m Machine) wslDistribution() string {
	if m.system() != linux {
		return ""
	}
	return m.Getenv("WSL_DISTRO_NAME")
}

// windowsSettings matches a path in the places where Windows programs keep a user's settings, as WSL sees it.
var windowsSettings = lazy.Regexp(`(?i)/AppData/(Roaming|Local)/|/[a-z]/Users/[^/]+/\.`)

// BelongsToWindows reports whether this machine is WSL, and the user's file at path is that of a Windows program.
func (m Machine) BelongsToWindows(path string) bool {
	return m.wslDistribution() != "" && windowsSettings().MatchString(path)
}

// WindowsFile returns the path at which WSL sees the file of the client's Windows version, or "" if the client is not
// installed on Windows.
func (c *Client) WindowsFile(m Machine) string {
	if m.wslDistribution() == "" {
		return ""
	}
	// WSL appends the Windows PATH to its own. One of those folders lies in the user's Windows profile, and so reveals
	// its path.
	for _, folder := range filepath.SplitList(m.Getenv("PATH")) {
		profile, _, found := strings.Cut(folder, "/AppData/")
		host := Machine{OS: "windows", Home: profile, Getenv: func(string) string { return "" }}
		if found && disk.Exists(profile) && c.Installed(host) {
			return c.Locate(host, stack.ScopeUser, "")
		}
	}
	return ""
}

// ThroughWSL wraps an entry in wsl.exe, so that a Windows program runs its command in this Linux distribution.
func (m Machine) ThroughWSL(entry Entry) Entry {
	options := []string{"--distribution", m.wslDistribution()}
	if user := m.Getenv("USER"); user != "" {
		options = append(options, "--user", user)
	}
	// With --exec, no shell interprets the arguments.
	entry.Command, entry.Args = wslCommand, slices.Concat(options, []string{wslExec, entry.Command}, entry.Args)
	if names := sorted.Union(sorted.Keys(entry.Env), entry.PassEnv); len(names) > 0 {
		env := map[string]string{WSLVariable: strings.Join(names, ":")}
		maps.Copy(env, entry.Env)
		entry.Env = env
	}
	return entry
}

// WithoutWSL returns the entry that [Machine.ThroughWSL] was given, except for its variables. It returns any other
// entry as it is.
func WithoutWSL(entry Entry) Entry {
	if at := slices.Index(entry.Args, wslExec); entry.Command == wslCommand && at >= 0 && at+1 < len(entry.Args) {
		entry.Command, entry.Args = entry.Args[at+1], entry.Args[at+2:]
	}
	return entry
}
