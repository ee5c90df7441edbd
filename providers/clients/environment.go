package clients

import (
	"slices"
	"strings"
)

// envFilter describes the environment variables that a client hides from its servers.
type envFilter struct {
	// containing hides every variable whose name contains one of these strings.
	containing []string
	// named hides the variables with exactly these names.
	named []string
	// exceptPrefix, if set, exempts the variables whose names start with it from containing and named.
	exceptPrefix string
	// allExcept, if set, lists the only variables that the client passes on.
	allExcept []string
}

// sdkEnvironment lists the only variables that the MCP TypeScript SDK passes to a server by default, on Unix and
// Windows.
var sdkEnvironment = []string{
	"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER",
	"APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PROCESSOR_ARCHITECTURE", "PROGRAMFILES",
	"SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE",
}

// matches reports whether the client hides the named variable.
func (f envFilter) matches(name string) bool {
	name = strings.ToUpper(name)
	if f.allExcept != nil {
		return !slices.Contains(f.allExcept, name)
	}
	if f.exceptPrefix != "" && strings.HasPrefix(name, f.exceptPrefix) {
		return false
	}
	return slices.Contains(f.named, name) ||
		slices.ContainsFunc(f.containing, func(part string) bool { return strings.Contains(name, part) })
}
