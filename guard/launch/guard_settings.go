package launch

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"mcpm/spec/credential"
)

// uncapturedSettings returns a hash of the variables that the server gets from its client but did not have when its
// tools were captured, or "" if there are none. Such a variable may change which tools the server offers, or how it
// describes them.
func (l launcher) uncapturedSettings() string {
	settings := l.passedVariables()
	maps.DeleteFunc(settings, func(name, value string) bool {
		// A socket's path changes at each login, and does not affect the tools.
		info, err := os.Stat(value)
		isSocket := err == nil && info.Mode().Type() == fs.ModeSocket
		return isSocket || credential.InVariable(name, value) || value == l.expand(l.server.Env[name])
	})
	if len(settings) == 0 {
		return ""
	}
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendf(nil, "%q", settings)))
}

// wasAdopted reports whether the server replaced a client entry that the user had written.
func (l launcher) wasAdopted() bool {
	for _, file := range l.record.Files {
		for key, entry := range file.Entries {
			if entry.Adopted != nil && !entry.FoundAsDeclared && entry.ServerName(key) == l.address.Name() {
				return true
			}
		}
	}
	return false
}
