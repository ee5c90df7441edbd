package launch

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"

	"mcpm/spec/credential"
)

// uncapturedSettings identifies the settings that a server gets from its client and did not have when its
// tools were captured; "" if there are none. Such a setting may choose the tools, or how they are described.
func (l launcher) uncapturedSettings() string {
	settings := l.passedVariables()
	maps.DeleteFunc(settings, func(name, value string) bool {
		// A socket's path is another at each login, and chooses nothing.
		info, err := os.Stat(value)
		isSocket := err == nil && info.Mode().Type() == fs.ModeSocket
		return isSocket || credential.InVariable(name, value) || value == l.expand(l.server.Env[name])
	})
	if len(settings) == 0 {
		return ""
	}
	return fmt.Sprintf("%.4x", sha256.Sum256(fmt.Appendf(nil, "%q", settings)))
}

// wasAdopted reports whether the server took the place of an entry of the user's own.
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
