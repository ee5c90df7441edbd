package oauth

import (
	"strings"

	"mcpm/spec/lazy"
)

// challenge holds the parameters of the Bearer scheme in a WWW-Authenticate header.
type challenge struct {
	// Metadata is the URL of the server's protected resource metadata.
	Metadata string   `json:"resource_metadata,omitempty"`
	Scopes   []string `json:"scopes,omitempty"`
	// errorCode is the challenge's error parameter, such as "insufficient_scope".
	errorCode string
}

// challengePart matches either a scheme, or a parameter with its quoted or bare value.
var challengePart = lazy.Regexp(`([^\s,="]+)(\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*)))?`)

// parseChallenge reads the Bearer parameters from the values of WWW-Authenticate, and ignores other schemes.
func parseChallenge(headers []string) challenge {
	var parsed challenge
	scheme := ""
	for _, part := range challengePart().FindAllStringSubmatch(strings.Join(headers, ","), -1) {
		name, value := strings.ToLower(part[1]), strings.NewReplacer(`\\`, `\`, `\`, "").Replace(part[3])+part[4]
		switch {
		case part[2] == "":
			scheme = name
		case scheme != "bearer":
		case name == "resource_metadata":
			parsed.Metadata = value
		case name == "scope":
			parsed.Scopes = strings.Fields(value)
		case name == "error":
			parsed.errorCode = value
		}
	}
	return parsed
}
