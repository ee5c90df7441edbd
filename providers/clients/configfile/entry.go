package configfile

import (
	"maps"
	"slices"

	"mcpm/spec/stack"
)

// Entry is a server, a hook or an allow-list in a client's file. It holds only the keys that mcpm owns, so keys
// that a client or its user adds do not change it.
type Entry struct {
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	// PassEnv names the variables that the client should pass on from its own environment.
	PassEnv []string `json:"pass_env,omitempty"`
	// Cwd is never written. It is read so that mcpm notices when someone adds it.
	Cwd string `json:"cwd,omitempty"`

	URL       string            `json:"url,omitempty"`
	Transport stack.Transport   `json:"transport,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`

	// Event and Matcher say when a hook runs. They are empty for a server.
	Event   string `json:"event,omitempty"`
	Matcher string `json:"matcher,omitempty"`

	// Admits holds the items of an allow-list.
	Admits []Admission `json:"admits,omitempty"`

	// Malformed marks an entry that is not an object, has neither a command nor a URL, or has a value that the client
	// would reject in a key that mcpm owns. The other fields hold whatever could be read.
	Malformed bool `json:"malformed,omitempty"`
}

// Equal reports whether two entries mean the same. A nil map or slice equals an empty one.
func (e Entry) Equal(other Entry) bool {
	return e.Command == other.Command && slices.Equal(e.Args, other.Args) && maps.Equal(e.Env, other.Env) &&
		slices.Equal(e.PassEnv, other.PassEnv) && e.Cwd == other.Cwd &&
		e.URL == other.URL && e.Transport == other.Transport && maps.Equal(e.Headers, other.Headers) &&
		e.Event == other.Event && e.Matcher == other.Matcher && e.Malformed == other.Malformed &&
		slices.EqualFunc(e.Admits, other.Admits, Admission.Equal)
}
