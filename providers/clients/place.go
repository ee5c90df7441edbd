package clients

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Machine is what decides where a client's files are.
type Machine struct {
	// OS is a value of runtime.GOOS.
	OS     string
	Home   string
	Getenv func(string) string
}

// place is one location of a file or folder.
type place struct {
	// path has forward slashes. In a project it is relative; otherwise it starts with a base:
	//
	//	/       the root folder
	//	~       the home folder
	//	$NAME   an environment variable
	//	APP     the system's folder for application settings
	//	@NAME   the folder named in the file ~/NAME
	//
	// One element after the base may end in *.
	path string
	// on limits the place to some systems.
	on systems
	// usual marks the place to use when none exists, if that is not the first.
	usual bool
	// convention marks a place that only other tools or users report, among documented ones.
	convention bool
	// format replaces the client's own, and under the path of keys that leads to the entries.
	format *Format
	under  []string
}

type systems uint8

const (
	linux systems = 1 << iota // and the other Unixes
	macOS
	windows
)

func (m Machine) system() systems {
	switch m.OS {
	case "darwin":
		return macOS
	case "windows":
		return windows
	}
	return linux
}

// resolve returns a place's absolute path, or "" if the machine has no such place.
func (m Machine) resolve(p place) string {
	if p.on != 0 && p.on&m.system() == 0 {
		return ""
	}
	name, rest, _ := strings.Cut(p.path, "/")
	base := m.base(name)
	if base == "" {
		return ""
	}
	if prefix, after, ok := strings.Cut(rest, "*"); ok {
		// The pattern is constant, and a bad one is all that Glob fails on.
		matches, _ := fs.Glob(os.DirFS(base), prefix+"*")
		if len(matches) == 0 {
			return ""
		}
		rest = matches[0] + after
	}
	return filepath.Join(base, filepath.FromSlash(rest))
}

func (m Machine) base(name string) string {
	switch {
	case name == "":
		return "/"
	case name == "~":
		return m.Home
	case name[0] == '$':
		return m.variable(name[1:])
	case name[0] == '@':
		return readPointer(filepath.Join(m.Home, name[1:]))
	case m.system() == macOS:
		return filepath.Join(m.Home, "Library", "Application Support")
	case m.system() == windows:
		return m.variable("APPDATA")
	}
	return m.variable("XDG_CONFIG_HOME")
}

// variable returns the path in an environment variable, or its standard default.
// A relative path is ignored: it depends on where the client is started.
func (m Machine) variable(name string) string {
	if value := m.Getenv(name); filepath.IsAbs(value) {
		return value
	}
	switch name {
	case "XDG_CONFIG_HOME":
		return filepath.Join(m.Home, ".config")
	case "APPDATA":
		return filepath.Join(m.Home, "AppData", "Roaming")
	case "ProgramFiles":
		return `C:\Program Files`
	case "ProgramData":
		return `C:\ProgramData`
	case "LOCALAPPDATA":
		return filepath.Join(m.Home, "AppData", "Local")
	}
	return ""
}

// readPointer returns the absolute path that a file holds, or "".
func readPointer(file string) string {
	const maxPath = 4096
	f, err := os.Open(file)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxPath))
	if path := strings.TrimSpace(string(data)); err == nil && filepath.IsAbs(path) {
		return path
	}
	return ""
}
