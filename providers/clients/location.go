package clients

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Machine holds the facts that determine where a client's files are.
type Machine struct {
	// OS is a value of runtime.GOOS.
	OS     string
	Home   string
	Getenv func(string) string
}

// location is one possible location of a file or folder.
type location struct {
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
	// systems limits the location to some operating systems. Zero means all.
	systems systemSet
	// isDefault marks the location to use when no file exists, if that is not the first in its list.
	isDefault bool
	// undocumented marks a location that the vendor does not confirm, although [scopeConfig.documented] is true.
	undocumented bool
	// format, if set, replaces the client's format. keyPath, if set, is the path of nested keys that holds the entries.
	format  *Format
	keyPath []string
}

type systemSet uint8

const (
	linux systemSet = 1 << iota // This includes every Unix other than macOS.
	macOS
	windows
)

func (m Machine) system() systemSet {
	switch m.OS {
	case "darwin":
		return macOS
	case "windows":
		return windows
	}
	return linux
}

// resolve returns a location's absolute path, or "" if the location does not apply to the machine.
func (m Machine) resolve(p location) string {
	if p.systems != 0 && p.systems&m.system() == 0 {
		return ""
	}
	baseName, relative, _ := strings.Cut(p.path, "/")
	base := m.base(baseName)
	if base == "" {
		return ""
	}
	if prefix, after, ok := strings.Cut(relative, "*"); ok {
		// Glob fails only on a malformed pattern, and the patterns are constants.
		matches, _ := fs.Glob(os.DirFS(base), prefix+"*")
		if len(matches) == 0 {
			return ""
		}
		relative = matches[0] + after
	}
	return filepath.Join(base, filepath.FromSlash(relative))
}

// base returns the folder that the first element of a [location.path] stands for, or "" if it is not set. The last
// three cases are for APP.
func (m Machine) base(name string) string {
	switch {
	case name == "":
		return "/"
	case name == "~":
		return m.Home
	case name[0] == '$':
		return m.pathFromEnv(name[1:])
	case name[0] == '@':
		return readPathFile(filepath.Join(m.Home, name[1:]))
	case m.system() == macOS:
		return filepath.Join(m.Home, "Library", "Application Support")
	case m.system() == windows:
		return m.pathFromEnv("APPDATA")
	}
	return m.pathFromEnv("XDG_CONFIG_HOME")
}

// pathFromEnv returns the path in an environment variable, or the variable's standard default. It ignores a
// relative path, whose meaning depends on where the client is started.
func (m Machine) pathFromEnv(name string) string {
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

// readPathFile returns the absolute path written in a file, or "" if there is none.
func readPathFile(file string) string {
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
