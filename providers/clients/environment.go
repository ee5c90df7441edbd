package clients

import (
	"slices"
	"strings"
)

// envFilter describes the variables that a client keeps from its servers.
type envFilter struct {
	// containing withholds every name with one of these parts.
	containing []string
	// allBut, if set, withholds every name that it does not list.
	allBut []string
}

// sdkEnvironment is all that the MCP TypeScript SDK hands to a server by
// default, on Unix and on Windows.
var sdkEnvironment = []string{
	"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER",
	"APPDATA", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PROCESSOR_ARCHITECTURE", "PROGRAMFILES",
	"SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "USERNAME", "USERPROFILE",
}

func (f envFilter) matches(name string) bool {
	name = strings.ToUpper(name)
	if f.allBut != nil {
		return !slices.Contains(f.allBut, name)
	}
	return slices.ContainsFunc(f.containing, func(part string) bool { return strings.Contains(name, part) })
}
